package io.dovetail.spark.rpc;

import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.netty.buffer.Unpooled;
import java.util.Base64;
import java.util.List;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;

/**
 * Puts a partition's number and workers into the map id and the location of Spark's {@code MapStatus}. No executor has
 * that location's id or host, so Spark keeps the status whichever executors and hosts it loses.
 */
public final class MapLocations {
    private static final String EXECUTOR_ID = "dovetail";
    private static final String HOST = "dovetail.invalid";

    /** Spark's own map ids count up from 0, and it finds a status by its id when it migrates an executor's files. */
    private static final long FIRST_MAP_ID = 1L << 62;

    private MapLocations() {}

    /**
     * Reducers prefer the host of their inputs, and wait for one that has no executor. A cluster's driver turns that off.
     * In local mode the location has the only host, which Spark never loses.
     */
    public static BlockManagerId of(List<Endpoint> workers, BlockManagerId writer) {
        byte[] encoded = Encoders.toBytes(out -> Encoders.writeList(out, workers, Endpoint::writeTo));
        return BlockManagerId.apply(
                EXECUTOR_ID,
                writer.isDriver() ? writer.host() : HOST,
                1,
                Option.apply(Base64.getEncoder().encodeToString(encoded)));
    }

    public static boolean isOnWorkers(BlockManagerId location) {
        return location.executorId().startsWith(EXECUTOR_ID);
    }

    /** A made-up executor for the lost maps of one shuffle, whose outputs Spark drops if a fetch failure names it. */
    public static BlockManagerId ofLost(int shuffleId, Option<String> topology) {
        return BlockManagerId.apply(EXECUTOR_ID + "-lost-" + shuffleId, "lost-" + shuffleId + "." + HOST, 1, topology);
    }

    public static List<Endpoint> workersOf(BlockManagerId location) {
        byte[] encoded = Base64.getDecoder().decode(location.topologyInfo().get());
        return Encoders.readList(Unpooled.wrappedBuffer(encoded), Endpoint::read);
    }

    public static long mapIdOf(int partition) {
        return FIRST_MAP_ID + partition;
    }

    public static int partitionOf(long mapId) {
        return Math.toIntExact(mapId - FIRST_MAP_ID);
    }
}
