package io.dovetail.spark.driver;

import com.google.common.collect.MapMaker;
import com.google.common.collect.Streams;
import io.dovetail.spark.compat.ScalaTypes;
import io.dovetail.spark.compat.SparkAdapter;
import io.dovetail.spark.rpc.MapLocations;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.scheduler.DAGScheduler;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;

/** The driver's access to Spark's map statuses. Thread-safe; a change may wait for the locks of Spark's tracker. */
final class MapOutputs {
    private static final String LOST_HOST = "lost.dovetail.invalid";

    private final SparkContext spark;
    private final MapOutputTrackerMaster tracker;

    /** Weak, since Spark unregisters a shuffle when its dependency is garbage. */
    private final Map<Integer, ShuffleDependency<?, ?, ?>> dependencies =
            new MapMaker().weakValues().makeMap();

    MapOutputs(SparkContext spark) {
        this.spark = spark;
        this.tracker = (MapOutputTrackerMaster) spark.env().mapOutputTracker();
        if (!spark.isLocal()) {
            SparkAdapter.turnOffReduceLocality(tracker, spark.conf());
        }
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

    void remember(ShuffleDependency<?, ?, ?> shuffle, int shuffleId) {
        dependencies.put(shuffleId, shuffle);
    }

    /**
     * Whether Spark must learn of this shuffle's lost maps from a fetch failure of its own. Otherwise it would run only
     * some tasks of a barrier stage, which then wait for the others. And before 4.1, it would run an indeterminate stage
     * again without undoing what has read it.
     */
    boolean needsFetchFailure(int shuffleId) {
        ShuffleDependency<?, ?, ?> shuffle = dependencies.get(shuffleId);
        return shuffle != null
                && (shuffle.rdd().isBarrier()
                        || shuffle.rdd().outputDeterministicLevel().equals(DeterministicLevel.INDETERMINATE()));
    }

    /**
     * Has Spark's scheduler drop these statuses before any event that it gets later, except in the shuffles that {@link
     * #needsFetchFailure need a fetch failure}.
     *
     * <p>The scheduler reads the statuses in several steps, so no other thread may drop one. The only event that does so on
     * its thread is the loss of a host. So the statuses move to a made-up host, which is then reported lost.
     */
    void remove(Collection<Integer> shuffleIds, BiPredicate<Integer, MapStatus> isLost) {
        int count = 0;
        for (int id : shuffleIds) {
            if (!needsFetchFailure(id)) {
                count += move(
                        id,
                        isLost,
                        at -> BlockManagerId.apply(at.executorId(), LOST_HOST, at.port(), at.topologyInfo()));
            }
        }
        // This is null once the context is stopping.
        DAGScheduler scheduler = spark.dagScheduler();
        if (count > 0 && scheduler != null) {
            scheduler.workerRemoved("dovetail", LOST_HOST, count + " map outputs are lost");
        }
    }

    /** Moves these statuses to {@link MapLocations#ofLost}. */
    void prepareFetchFailure(int shuffleId, BiPredicate<Integer, MapStatus> isLost) {
        move(shuffleId, isLost, at -> MapLocations.ofLost(shuffleId, at.topologyInfo()));
    }

    private int move(int shuffleId, BiPredicate<Integer, MapStatus> isLost, UnaryOperator<BlockManagerId> target) {
        return statusOf(shuffleId)
                .map(shuffle -> shuffle.withMapStatuses(statuses -> {
                    List<MapStatus> lost = Arrays.stream(statuses)
                            .filter(status -> status != null && isLost.test(shuffleId, status))
                            .toList();
                    lost.forEach(status -> status.updateLocation(target.apply(status.location())));
                    return lost.size();
                }))
                .orElse(0);
    }

    /** When a late attempt replaces a status, Spark goes on sending executors the statuses that it has serialized. */
    void refreshExecutors(int shuffleId) {
        statusOf(shuffleId).ifPresent(ShuffleStatus::invalidateSerializedMapOutputStatusCache);
        tracker.incrementEpoch();
    }

    private Optional<ShuffleStatus> statusOf(int shuffleId) {
        Option<ShuffleStatus> status = tracker.shuffleStatuses().get(shuffleId);
        return status.isDefined() ? Optional.of(status.get()) : Optional.empty();
    }
}
