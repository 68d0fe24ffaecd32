package io.dovetail.worker.store;

import static io.dovetail.api.wire.JobWorkerList.UNCHANGED;

import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/**
 * A snapshot of a worker's state of an epoch. The messages to masters, readers and draining peers are built from it.
 *
 * @param readable the committed partitions that can be read now
 * @param committed all committed partitions, including the unreadable ones
 * @param inBucket the partitions that the worker knows to be whole in the bucket
 * @param writing the bytes written so far of each unfinished partition
 * @param dropped the partitions that were committed here and then found damaged
 * @param hasMaster whether a master has recently renewed the lease
 * @param seenElsewhere the partitions that the master last reported to be on other workers, during this one's drain
 */
public record EpochInventory(
        long epoch,
        RoaringBitmap readable,
        RoaringBitmap committed,
        RoaringBitmap inBucket,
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
        // Readers must not wait for a restarting worker if the master no longer sends heartbeats.
        LivePartitions current = new LivePartitions(live.next(), live.live(), hasMaster && live.isWorkerRestarting());
        return new LocateResponse(readable, current, lease.workerList(), lease.fencingToken(), inBucket);
    }

    public EpochReplicas toReplicas() {
        LivePartitions live = lease.livePartitions();
        LeaseState withoutWorkers = new LeaseState(
                lease.fencingToken(), lease.leaseMillis(), lease.millisLeft(), lease.replicas(), live, UNCHANGED);
        return new EpochReplicas(
                epoch,
                withoutWorkers,
                hasMaster,
                hasEnded ? new RoaringBitmap() : RoaringBitmap.or(readable, inBucket),
                writing);
    }
}
