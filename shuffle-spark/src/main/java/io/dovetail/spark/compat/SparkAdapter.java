package io.dovetail.spark.compat;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.Aggregator;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.MapStatus$;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Option;
import scala.math.Ordering;

/** The calls whose signatures differ between Spark's versions. */
public final class SparkAdapter {
    /** Spark 4.1 added row checksums, and a last parameter for them to the calls below. */
    static final boolean HAS_ROW_CHECKSUMS = hasMethod(ShuffleDependency.class, "rowBasedChecksums");

    private static final boolean HAS_EXIT_CODE = hasMethod(SparkListenerApplicationEnd.class, "exitCode");

    private SparkAdapter() {}

    private static boolean hasMethod(Class<?> type, String name) {
        return Arrays.stream(type.getMethods())
                .anyMatch(method -> method.getName().equals(name));
    }

    public static MapStatus mapStatus(BlockManagerId location, long[] sizes, long mapId, long checksum) {
        if (HAS_ROW_CHECKSUMS) {
            return MapStatus$.MODULE$.apply(location, sizes, mapId, checksum);
        }
        try {
            return (MapStatus) MapStatus$.class
                    .getMethod("apply", BlockManagerId.class, long[].class, long.class)
                    .invoke(MapStatus$.MODULE$, location, sizes, mapId);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Cannot make a MapStatus on this Spark", e);
        }
    }

    /** Returns a sorter that computes no row checksums. */
    @SuppressWarnings("unchecked")
    public static <K, V, C> ExternalSorter<K, V, C> sorter(
            TaskContext context,
            Option<Aggregator<K, V, C>> aggregator,
            Option<Partitioner> partitioner,
            Option<Ordering<K>> ordering,
            Serializer serializer) {
        Constructor<?> constructor = ExternalSorter.class.getConstructors()[0];
        List<Object> arguments = new ArrayList<>(List.of(context, aggregator, partitioner, ordering, serializer));
        if (HAS_ROW_CHECKSUMS) {
            arguments.add(Array.newInstance(constructor.getParameterTypes()[arguments.size()].componentType(), 0));
        }
        try {
            return (ExternalSorter<K, V, C>) constructor.newInstance(arguments.toArray());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Cannot make an ExternalSorter on this Spark", e);
        }
    }

    /**
     * Has the effect of {@code spark.shuffle.reduceLocality.enabled=false}, which Spark reads before it builds the
     * shuffle manager.
     */
    public static void turnOffReduceLocality(MapOutputTrackerMaster tracker, SparkConf conf) {
        String key = "spark.shuffle.reduceLocality.enabled";
        if (!conf.getBoolean(key, true)) {
            return;
        }
        try {
            Field enabled = MapOutputTrackerMaster.class.getDeclaredField("shuffleLocalityEnabled");
            enabled.setAccessible(true);
            enabled.setBoolean(tracker, false);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("On this Spark, Dovetail needs the setting " + key + "=false.", e);
        }
    }

    /** Returns 0 if Spark does not say, which 3.5 never does. */
    public static int exitCode(SparkListenerApplicationEnd end) {
        return HAS_EXIT_CODE && end.exitCode().isDefined()
                ? (Integer) end.exitCode().get()
                : 0;
    }
}
