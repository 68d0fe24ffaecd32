package io.dovetail.master.core.tracking;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Endpoint;
import io.dovetail.api.FailureDomains;
import io.dovetail.api.wire.LeaseMessages.CopyOrder;
import io.dovetail.master.core.registry.RegisteredWorker;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.roaringbitmap.RoaringBitmap;

/**
 * Orders a new replica of each committed partition that has too few, and an extra one of a partition that the master
 * can reach and a reader cannot. For the loop only.
 */
final class ReplicationPlanner {
    private static final int MAX_ORDERS = 1024;

    /** This spans two heartbeats, so that replicas which are being committed are not made twice. */
    private static final long SETTLE_MILLIS = 4_000;

    private record Order(RegisteredWorker source, RegisteredWorker target) {}

    private final ReplicaTable table;
    private final Map<Integer, Order> orders = new LinkedHashMap<>();
    private RoaringBitmap underReplicated = new RoaringBitmap();
    private long underReplicatedSince;

    ReplicationPlanner(ReplicaTable table) {
        this.table = table;
    }

    void reconcile(int replicas, long now) {
        RoaringBitmap lackingNow = replicas > 1 ? table.withFewerReplicasThan(replicas) : new RoaringBitmap();
        RoaringBitmap missed = table.missed();
        if (!missed.isEmpty()) {
            lackingNow.or(RoaringBitmap.and(missed, table.withFewerReplicasThan(replicas + 1)));
        }
        orders.entrySet()
                .removeIf(entry -> !lackingNow.contains(entry.getKey()) || !isOpen(entry.getKey(), entry.getValue()));
        underReplicated.and(lackingNow);
        if (now - underReplicatedSince < SETTLE_MILLIS) {
            return;
        }
        for (int partition : underReplicated) {
            if (orders.size() < MAX_ORDERS && !orders.containsKey(partition)) {
                plan(partition);
            }
        }
        underReplicated = lackingNow;
        underReplicatedSince = now;
    }

    private boolean isOpen(int partition, Order order) {
        return order.source.isReachable()
                && order.target.acceptsPartitions()
                && holds(order.source, partition)
                && !holds(order.target, partition);
    }

    private void plan(int partition) {
        List<RegisteredWorker> workers = new ArrayList<>(table.workers());
        Collections.rotate(workers, partition);
        List<RegisteredWorker> holders = workers.stream()
                .filter(worker -> table.isAliveOrExpected(worker) && holds(worker, partition))
                .toList();
        Optional<RegisteredWorker> source =
                holders.stream().filter(RegisteredWorker::isReachable).findFirst();
        Optional<RegisteredWorker> target = workers.stream()
                .filter(worker -> worker.acceptsPartitions()
                        && !holders.contains(worker)
                        && !partitionsOn(worker).absent.awaited().contains(partition))
                .min(FailureDomains.apartFrom(holders, RegisteredWorker::endpoint)
                        .thenComparing(worker -> !partitionsOn(worker).writing.contains(partition)));
        if (source.isPresent() && target.isPresent()) {
            orders.put(partition, new Order(source.get(), target.get()));
        }
    }

    private boolean holds(RegisteredWorker worker, int partition) {
        return partitionsOn(worker).committed.contains(partition);
    }

    private WorkerPartitions partitionsOn(RegisteredWorker worker) {
        return requireNonNull(table.byWorker.get(worker));
    }

    boolean involves(RegisteredWorker worker) {
        return orders.values().stream().anyMatch(order -> order.source.equals(worker) || order.target.equals(worker));
    }

    List<CopyOrder> ordersFor(RegisteredWorker source) {
        Map<Endpoint, RoaringBitmap> byTarget = new LinkedHashMap<>();
        orders.forEach((partition, order) -> {
            if (order.source.equals(source)) {
                byTarget.computeIfAbsent(order.target.endpoint(), target -> new RoaringBitmap())
                        .add(partition);
            }
        });
        return byTarget.entrySet().stream()
                .map(entry -> new CopyOrder(entry.getKey(), entry.getValue()))
                .toList();
    }
}
