package io.dovetail.worker.server;

import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.ControlMessages.Heartbeat;
import io.dovetail.api.wire.ControlMessages.HeartbeatResponse;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.api.wire.ControlMessages.Missed;
import io.dovetail.api.wire.ControlMessages.Overflow;
import io.dovetail.api.wire.ControlMessages.PartitionReport;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.worker.replication.RepairService;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Applies a master's leases, and reports what this worker has of their epochs. Safe for all threads. */
final class HeartbeatHandler {
    /** Of one report. Each is a line of text. */
    private static final int MAX_OVERFLOWS = 128;

    private final WorkerContext service;
    private final PartitionStore store;
    private final RepairService repairs;

    HeartbeatHandler(WorkerContext service) {
        this.service = service;
        this.store = service.store();
        this.repairs = new RepairService(store, service.peers, service.keys(), service.log);
    }

    HeartbeatResponse answer(Principal master, Heartbeat sync) throws RefusedException {
        try {
            return renew(master, sync);
        } catch (RefusedException e) {
            sync.leases().forEach(lease -> store.extendLease(master, lease));
            throw e;
        }
    }

    private HeartbeatResponse renew(Principal master, Heartbeat sync) throws RefusedException {
        Map<Long, Long> nonces = new HashMap<>();
        sync.origins().forEach(origin -> nonces.put(origin.epoch(), origin.nonce()));
        List<PartitionReport> holdings = new ArrayList<>();
        List<Missed> missed = new ArrayList<>();
        List<Overflow> overflows = new ArrayList<>();
        List<Long> incomplete = new ArrayList<>();
        long reportBytes = 0;
        for (Lease lease : sync.leases()) {
            PartitionReport holding = store.apply(master, lease, nonces.getOrDefault(lease.epoch(), 0L));
            holdings.add(holding);
            reportBytes += holding.bitmapBytes();
            EpochCatalog epoch = holding.deposed() ? null : store.epochFor(master, lease.epoch());
            if (epoch != null) {
                repairs.order(epoch, lease.copies());
                if (epoch.hasHiddenData()) {
                    incomplete.add(epoch.id());
                }
                Missed ofEpoch = epoch.taskReports().missed(epoch.id());
                if (!ofEpoch.partitions().isEmpty()) {
                    missed.add(ofEpoch);
                    reportBytes += (long) ofEpoch.partitions().serializedSizeInBytes()
                            + ofEpoch.available().serializedSizeInBytes();
                }

                epoch.taskReports().overflows().stream()
                        .limit(MAX_OVERFLOWS - overflows.size())
                        .forEach(overflows::add);
            }
            if (reportBytes > Protocol.MAX_MESSAGE_BYTES / 2) {
                throw service.seating().refusal("the report on these leases is past the limit of a message");
            }
        }
        sync.origins().forEach(origin -> store.joinJob(master, origin));
        List<Long> unclaimed = new ArrayList<>(store.unclaimed(master));
        unclaimed.retainAll(Set.copyOf(sync.sought()));
        return new HeartbeatResponse(service.status(), holdings, unclaimed, missed, overflows, incomplete);
    }
}
