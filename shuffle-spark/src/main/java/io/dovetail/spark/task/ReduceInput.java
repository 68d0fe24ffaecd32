package io.dovetail.spark.task;

import io.dovetail.api.Endpoint;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.SubpartitionRange;
import io.dovetail.spark.rpc.MapLocations;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import scala.Tuple2;
import scala.Tuple3;
import scala.collection.Seq;

/**
 * The map outputs that have data for one reader, as Spark's map statuses give them.
 *
 * @param endReducer is excluded
 * @param slices the number of pairs of a map on the workers and a reducer that have data
 * @param local the blocks of maps that fell back to Spark's own shuffle, in the form that its reader takes
 */
public record ReduceInput(
        int shuffleId,
        int startReducer,
        int endReducer,
        List<MapOnWorkers> onWorkers,
        long slices,
        List<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> local) {

    public record MapOnWorkers(int index, int partition, List<Endpoint> workers) {}

    /** Throws Spark's fetch failure if a map has no status. */
    public static ReduceInput lookUp(int shuffleId, int startMap, int endMap, int startReducer, int endReducer) {
        Map<Integer, MapOnWorkers> byIndex = new TreeMap<>();
        List<Tuple2<BlockManagerId, Seq<Tuple3<BlockId, Object, Object>>>> local = new ArrayList<>();
        long slices = 0;
        var byLocation = SparkEnv.get()
                .mapOutputTracker()
                .getMapSizesByExecutorId(shuffleId, startMap, endMap, startReducer, endReducer);
        while (byLocation.hasNext()) {
            var location = byLocation.next();
            if (!MapLocations.isOnWorkers(location._1())) {
                local.add(location);
                continue;
            }
            List<Endpoint> workers = MapLocations.workersOf(location._1());
            for (var blocks = location._2().iterator(); blocks.hasNext(); slices++) {
                Tuple3<BlockId, Object, Object> block = blocks.next();
                long mapId = ((ShuffleBlockId) block._1()).mapId();
                byIndex.computeIfAbsent(
                        (Integer) block._3(),
                        index -> new MapOnWorkers(index, MapLocations.partitionOf(mapId), workers));
            }
        }
        return new ReduceInput(shuffleId, startReducer, endReducer, List.copyOf(byIndex.values()), slices, local);
    }

    /** Channel i is the map {@code onWorkers.get(i)}. */
    List<SubpartitionRange> ranges(JobDescriptor job) {
        List<SubpartitionRange> ranges = new ArrayList<>(onWorkers.size());
        for (MapOnWorkers map : onWorkers) {
            ranges.add(new SubpartitionRange(
                    ranges.size(), job, map.partition, startReducer, endReducer - 1, map.workers, 0));
        }
        return ranges;
    }
}
