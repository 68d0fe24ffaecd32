package io.dovetail.worker.store;

import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/**
 * What a worker has of an epoch at one moment. The messages to masters, readers and draining peers are built from it.
 *
 * @param readable committed, and on a disk that serves
 * @param committed also those that cannot be read now
 * @param writing the bytes so far of each unfinished partition
 * @param dropped committed here, and then found damaged
 * @param hasMaster whether a master has lately renewed the lease
 * @param seenElsewhere what the master last told this worker while it drained
 */
public record EpochInventory(
        long epoch,
        RoaringBitmap readable,
        RoaringBitmap committed,
        Map<Integer, Long> writing,
        RoaringBitmap dropped,
        LeaseState lease,
        boolean hasMaster,
        boolean hasEnded,
        RoaringBitmap seenElsewhere) {
    PartitionReport toReport() {
        RoaringBitmap unfinished = new RoaringBitmap();
        writing.keySet().forEach(unfinished::add);
        return new PartitionReport(epoch, false, readable, unfinished, dropped);
    }

    LocateResponse toLocateResponse() {
        LivePartitions live = lease.livePartitions();
        // A master that has fallen silent cannot keep readers waiting.
        LivePartitions current = new LivePartitions(live.next(), live.live(), hasMaster && live.isWorkerRestarting());
        return new LocateResponse(readable, current, lease.workerList(), lease.fencingToken());
    }

    public EpochReplicas toReplicas() {
        LeaseState withoutWorkers = new LeaseState(
                lease.fencingToken(),
                lease.leaseMillis(),
                lease.millisLeft(),
                lease.replicas(),
                lease.livePartitions(),
                JobWorkerList.UNCHANGED);
        return new EpochReplicas(epoch, withoutWorkers, hasMaster, hasEnded ? new RoaringBitmap() : readable, writing);
    }
}
