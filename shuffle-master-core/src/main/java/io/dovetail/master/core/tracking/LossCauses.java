package io.dovetail.master.core.tracking;

import com.google.common.collect.Lists;
import io.dovetail.master.core.model.LostPartition;
import io.dovetail.master.core.registry.RegisteredWorker;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** Explains lost partitions by the state of the workers that had them. For the loop only. */
final class LossCauses {
    private record Holder(String worker, RoaringBitmap partitions, String cause) {}

    private final List<Holder> holders = new ArrayList<>();

    LossCauses(ReplicaTable table, RoaringBitmap lost) {
        table.byWorker.forEach((worker, onWorker) -> {
            RoaringBitmap absent = onWorker.absent.all();
            add(worker, RoaringBitmap.and(onWorker.dropped, lost), "found the data damaged");
            add(
                    worker,
                    RoaringBitmap.and(onWorker.bucket.dropped(), lost),
                    "found the data missing or damaged in " + worker.bucketUrl);
            add(worker, RoaringBitmap.and(absent, lost), "no longer has the data, as after a disk failure");
            RoaringBitmap held = RoaringBitmap.andNot(onWorker.held(), RoaringBitmap.or(absent, onWorker.dropped));
            add(worker, RoaringBitmap.and(held, lost), stateOf(worker));
        });
    }

    private static String stateOf(RegisteredWorker worker) {
        if (worker.isDrained()) {
            return "was drained, and no other worker reports the data";
        }
        return worker.isReachable() ? "does not have the finished data" : "is unreachable (" + worker.problem() + ")";
    }

    private void add(RegisteredWorker worker, RoaringBitmap partitions, String cause) {
        if (!partitions.isEmpty()) {
            holders.add(new Holder(worker.toString(), partitions, "worker " + worker + " " + cause));
        }
    }

    LostPartition explain(int partition, byte[] name) {
        List<Holder> had = holders.stream()
                .filter(holder -> holder.partitions.contains(partition))
                .toList();
        return had.isEmpty()
                ? new LostPartition(name, "", "no worker has reported the data")
                : new LostPartition(name, had.get(0).worker, String.join("; ", Lists.transform(had, Holder::cause)));
    }
}
