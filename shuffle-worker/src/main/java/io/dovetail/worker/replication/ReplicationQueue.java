package io.dovetail.worker.replication;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.wire.ControlMessages.CopyOrder;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.common.LogThrottle;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.StoredPartition;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies committed partitions to other workers, a few at a time, as their masters order. Each lease replaces its
 * epoch's orders, and a copy that fails is simply ordered again. Its state lives on the client's loop.
 */
public final class ReplicationQueue {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicationQueue.class);
    private static final int MAX_TRANSFERS = 4;

    private record Errand(long epoch, int partition, Endpoint target, long leaseMillis) {}

    private final PartitionStore store;
    private final ShuffleClient client;
    private final Keys keys;
    private final LogThrottle log;
    private final Map<Long, Iterator<Errand>> orders = new LinkedHashMap<>();
    private final Set<Errand> running = new HashSet<>();

    public ReplicationQueue(PartitionStore store, ShuffleClient client, Keys keys, LogThrottle log) {
        this.log = log;
        this.store = store;
        this.client = client;
        this.keys = keys;
    }

    /** For any thread. */
    public void order(Lease lease) {
        client.loop().execute(() -> {
            orders.put(
                    lease.epoch(),
                    Iterators.concat(Iterators.transform(lease.copies().iterator(), copy -> errands(lease, copy))));
            advance();
        });
    }

    private Iterator<Errand> errands(Lease lease, CopyOrder order) {
        RoaringBitmap here = RoaringBitmap.and(
                order.partitions(), store.locate(Principal.ADMIN, lease.epoch()).committed());
        return Iterators.transform(
                here.iterator(), partition -> new Errand(lease.epoch(), partition, order.target(), lease.millis()));
    }

    private void advance() {
        while (running.size() < MAX_TRANSFERS && !orders.isEmpty()) {
            // The epoch goes to the back, so that jobs take turns.
            long epoch = orders.keySet().iterator().next();
            Iterator<Errand> errands = requireNonNull(orders.remove(epoch));
            if (errands.hasNext()) {
                orders.put(epoch, errands);
                start(errands.next());
            }
        }
    }

    private void start(Errand errand) {
        StoredPartition partition = store.find(errand.epoch, errand.partition);
        EpochCatalog epoch = store.epochFor(Principal.ADMIN, errand.epoch);
        if (epoch == null || partition == null || !running.add(errand)) {
            return;
        }
        new ReplicaTransfer(
                        store,
                        keys.clientForOrdersOf(client, epoch.owner()),
                        partition,
                        errand.target,
                        errand.leaseMillis)
                .start()
                .whenCompleteAsync(
                        (done, failure) -> {
                            running.remove(errand);
                            if (failure != null
                                    && store.find(errand.epoch, errand.partition) != null
                                    && log.allowsLine()) {
                                LOG.warn(
                                        "Cannot copy {} to {}: {}",
                                        partition,
                                        errand.target,
                                        Failures.describe(failure));
                            }
                            advance();
                        },
                        client.loop());
    }
}
