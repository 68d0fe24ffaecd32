package io.dovetail.spark.driver;

import com.google.common.collect.Streams;
import io.dovetail.spark.compat.ScalaTypes;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.DAGScheduler;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;

/** The driver's access to Spark's map statuses. Thread-safe. */
final class MapOutputs {
    private static final String LOST_HOST = "lost.dovetail.invalid";

    private final SparkContext spark;
    private final MapOutputTrackerMaster tracker;

    MapOutputs(SparkContext spark) {
        this.spark = spark;
        this.tracker = (MapOutputTrackerMaster) spark.env().mapOutputTracker();
    }

    /** Returns the number of a shuffle's maps, or nothing if Spark has no such shuffle, or has removed it. */
    Optional<Integer> mapCount(int shuffleId) {
        return statusOf(shuffleId).map(shuffle -> shuffle.mapStatuses().length);
    }

    List<Integer> shuffleIds() {
        return Streams.stream(ScalaTypes.toJava(tracker.shuffleStatuses().keysIterator()))
                .map(Integer.class::cast)
                .toList();
    }

    /**
     * Has Spark's scheduler drop these statuses, before any event that it gets later. It may wait for the tracker's
     * locks.
     *
     * <p>The scheduler decides in several steps whether an indeterminate stage runs again whole, so no other thread may
     * drop a status. The only event that does so on its thread is the loss of a host. So the statuses move to a
     * made-up host, which is then reported lost.
     */
    void remove(Collection<Integer> shuffleIds, BiPredicate<Integer, MapStatus> isLost) {
        int count = 0;
        for (int id : shuffleIds) {
            count += statusOf(id)
                    .map(shuffle -> shuffle.withMapStatuses(
                            statuses -> moveToLostHost(statuses, status -> isLost.test(id, status))))
                    .orElse(0);
        }
        // This is null once the context is stopping.
        DAGScheduler scheduler = spark.dagScheduler();
        if (count > 0 && scheduler != null) {
            scheduler.workerRemoved("dovetail", LOST_HOST, count + " map outputs are lost");
        }
    }

    private static int moveToLostHost(MapStatus[] statuses, Predicate<MapStatus> isLost) {
        int count = 0;
        for (MapStatus status : statuses) {
            if (status != null && !status.location().host().equals(LOST_HOST) && isLost.test(status)) {
                BlockManagerId at = status.location();
                status.updateLocation(BlockManagerId.apply(at.executorId(), LOST_HOST, at.port(), at.topologyInfo()));
                count++;
            }
        }
        return count;
    }

    private Optional<ShuffleStatus> statusOf(int shuffleId) {
        Option<ShuffleStatus> status = tracker.shuffleStatuses().get(shuffleId);
        return status.isDefined() ? Optional.of(status.get()) : Optional.empty();
    }
}
