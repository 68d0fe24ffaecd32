package io.dovetail.worker.replication;

import com.google.common.collect.Iterators;
import io.dovetail.api.Failures;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.LeaseMessages.CopyOrder;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.common.LogThrottle;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates the replicas that masters order, on the client's loop. After a failure, the master repeats its order. */
public final class RepairService {
    private static final Logger LOG = LoggerFactory.getLogger(RepairService.class);

    private final Loop loop;
    private final ReplicationQueue queue;

    public RepairService(PartitionStore store, ShuffleClient client, Keys keys, LogThrottle log) {
        this.loop = client.loop();
        Function<CopyTask, CompletableFuture<Void>> copier = task -> new ReplicaTransfer(
                        store, keys.clientForOrdersOf(client, task.epoch().owner()), task)
                .start();
        this.queue = new ReplicationQueue(loop, copier, (task, failure) -> {
            if (failure != null && task.isStillStored() && log.allowsLine()) {
                LOG.warn("Cannot copy {} to {}: {}", task.partition(), task.target(), Failures.describe(failure));
            }
        });
    }

    /** Replaces the epoch's earlier orders. Any thread may call this. */
    public void order(EpochCatalog epoch, List<CopyOrder> orders) {
        loop.execute(() -> queue.replace(
                epoch.id(), Iterators.concat(Iterators.transform(orders.iterator(), order -> tasksOf(epoch, order)))));
    }

    private static Iterator<CopyTask> tasksOf(EpochCatalog epoch, CopyOrder order) {
        return RoaringBitmap.and(order.partitions(), epoch.inventory().readable()).stream()
                .mapToObj(epoch::find)
                .filter(Objects::nonNull)
                .map(partition -> new CopyTask(epoch, partition, order.target(), 0))
                .iterator();
    }
}
