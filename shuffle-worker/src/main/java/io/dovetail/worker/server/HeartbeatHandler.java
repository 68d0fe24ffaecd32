package io.dovetail.worker.server;

import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.BucketMessages.BucketOrder;
import io.dovetail.api.wire.BucketMessages.BucketReport;
import io.dovetail.api.wire.BucketMessages.BucketStatus;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import io.dovetail.api.wire.LeaseMessages.ResultBytes;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.worker.replication.RepairService;
import io.dovetail.worker.store.BucketTier;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Applies a master's leases, and reports this worker's partitions of their epochs. Thread-safe. */
final class HeartbeatHandler {
    /** The limits for one response. Each overflow and each delay is a line of text. */
    private static final int MAX_OVERFLOWS = 128;

    private static final int MAX_DELAYS = 128;
    private static final int MAX_RESULTS = 16_384;

    private final WorkerContext context;
    private final PartitionStore store;
    private final RepairService repairs;

    HeartbeatHandler(WorkerContext context) {
        this.context = context;
        this.store = context.store();
        this.repairs = new RepairService(store, context.peers, context.keys(), context.log);
    }

    HeartbeatResponse answer(Principal master, Heartbeat heartbeat, long millis) throws RefusedException {
        try {
            return renew(master, heartbeat, millis);
        } catch (RefusedException e) {
            heartbeat.leases().forEach(lease -> store.extendLease(master, lease));
            throw e;
        }
    }

    private HeartbeatResponse renew(Principal master, Heartbeat heartbeat, long millis) throws RefusedException {
        Map<Long, Long> nonces = new HashMap<>();
        heartbeat.origins().forEach(origin -> nonces.put(origin.epoch(), origin.nonce()));
        List<PartitionReport> reports = new ArrayList<>();
        List<MissedPartitions> missed = new ArrayList<>();
        List<Overflow> overflows = new ArrayList<>();
        List<Long> incomplete = new ArrayList<>();
        List<Delay> delays = new ArrayList<>();
        List<ResultBytes> resultBytes = new ArrayList<>();
        BucketTier bucket = store.bucket().orElse(null);
        Map<Long, BucketReport> inBucket = new LinkedHashMap<>();
        Map<List<Long>, BucketOrder> orders = new HashMap<>();
        heartbeat.bucketOrders().forEach(order -> orders.put(List.of(order.epoch(), order.fencingToken()), order));
        long reportBytes = 0;
        for (Lease lease : heartbeat.leases()) {
            // This is checked before and after the report, because a disk may fail or recover in between.
            boolean hadHiddenData = store.mayHideDataOf(store.epochFor(master, lease.epoch()));
            PartitionReport report = store.apply(master, lease, nonces.getOrDefault(lease.epoch(), 0L));
            reports.add(report);
            reportBytes += report.bitmapBytes();
            EpochCatalog epoch = report.fenced() ? null : store.epochFor(master, lease.epoch());
            if (epoch != null && bucket != null) {
                Optional.ofNullable(orders.get(List.of(lease.epoch(), lease.fencingToken())))
                        .ifPresent(order -> bucket.onOrder(epoch, order));
                // This follows the other report, so a partition that has just been evicted is in at least one of them.
                BucketReport ofEpoch = bucket.report(epoch);
                if (!ofEpoch.isEmpty()) {
                    inBucket.put(epoch.id(), ofEpoch);
                    reportBytes += ofEpoch.bitmapBytes();
                }
            }
            if (epoch != null) {
                repairs.order(epoch, lease.copyOrders());
                if (hadHiddenData || store.mayHideDataOf(epoch)) {
                    incomplete.add(epoch.id());
                }
                MissedPartitions ofEpoch = epoch.taskReports().missed(epoch.id());
                if (!ofEpoch.partitions().isEmpty()) {
                    missed.add(ofEpoch);
                    reportBytes += (long) ofEpoch.partitions().serializedSizeInBytes()
                            + ofEpoch.available().serializedSizeInBytes();
                }

                List<Overflow> recent = epoch.taskReports().overflows();
                recent.stream().limit(MAX_OVERFLOWS - overflows.size()).forEach(overflows::add);
                if (delays.size() < MAX_DELAYS) {
                    delays.addAll(epoch.taskReports().takeDelays(millis));
                }
                if (resultBytes.size() < MAX_RESULTS) {
                    epoch.takeResultPeaks()
                            .forEach((result, bytes) -> resultBytes.add(new ResultBytes(epoch.id(), result, bytes)));
                }
            }
            if (reportBytes > Protocol.MAX_MESSAGE_BYTES / 2) {
                throw context.admission().refuse("the report on these leases is past the limit of a message");
            }
        }
        heartbeat.origins().forEach(origin -> store.joinJob(master, origin));
        List<Long> unclaimed = new ArrayList<>(store.unclaimed(master));
        unclaimed.retainAll(Set.copyOf(heartbeat.searchedEpochs()));
        Optional<BucketStatus> bucketStatus =
                store.bucket().map(tier -> new BucketStatus(tier.client().url(), List.copyOf(inBucket.values())));
        return new HeartbeatResponse(
                context.status(), reports, unclaimed, missed, overflows, incomplete, delays, resultBytes, bucketStatus);
    }
}
