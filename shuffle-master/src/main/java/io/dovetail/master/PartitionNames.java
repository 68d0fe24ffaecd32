package io.dovetail.master;

import io.dovetail.master.core.history.ProducerId;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.executiongraph.ExecutionGraphID;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.jobgraph.IntermediateDataSetID;
import org.apache.flink.runtime.jobgraph.IntermediateResultPartitionID;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;
import org.apache.flink.util.AbstractID;

/**
 * Encodes Flink's id of a partition as the name that workers store: the result's id and the partition's index, then the
 * execution graph's id, the vertex's id, the subtask and the attempt.
 */
public final class PartitionNames {
    private static final int BYTES = 3 * AbstractID.SIZE + 3 * Integer.BYTES;

    private PartitionNames() {}

    public static byte[] encode(ResultPartitionID id) {
        IntermediateResultPartitionID partition = id.getPartitionId();
        ExecutionAttemptID producer = id.getProducerId();
        // The graph's id has no getter, but every supported Flink prints it first.
        byte[] graph = HexFormat.of().parseHex(producer.toString(), 0, 2 * AbstractID.SIZE);
        return ByteBuffer.allocate(BYTES)
                .put(partition.getIntermediateDataSetID().getBytes())
                .putInt(partition.getPartitionNumber())
                .put(graph)
                .put(producer.getJobVertexId().getBytes())
                .putInt(producer.getSubtaskIndex())
                .putInt(producer.getAttemptNumber())
                .array();
    }

    /** Whether {@link #decode} will accept the name. This costs far less than decoding it. */
    static boolean isWellFormed(byte[] name) {
        int subtaskAt = BYTES - 2 * Integer.BYTES;
        int attemptAt = BYTES - Integer.BYTES;
        return name.length == BYTES && name[subtaskAt] >= 0 && name[attemptAt] >= 0;
    }

    public static ResultPartitionID decode(byte[] name) {
        ByteBuffer in = ByteBuffer.wrap(name);
        IntermediateDataSetID result = new IntermediateDataSetID(new AbstractID(nextId(in)));
        IntermediateResultPartitionID partition = new IntermediateResultPartitionID(result, in.getInt());
        ExecutionGraphID graph = new ExecutionGraphID(nextId(in));
        ExecutionVertexID vertex = new ExecutionVertexID(new JobVertexID(nextId(in)), in.getInt());
        return new ResultPartitionID(partition, new ExecutionAttemptID(graph, vertex, in.getInt()));
    }

    public static ProducerId producerOf(ResultPartitionID id) {
        IntermediateDataSetID result = id.getPartitionId().getIntermediateDataSetID();
        return new ProducerId(
                result.toString(),
                resultOf(result.getBytes()),
                id.getProducerId().getJobVertexId().toString(),
                id.getPartitionId().getPartitionNumber());
    }

    /** A digest of the result's id, with which a name starts. */
    public static long resultOf(byte[] name) {
        ByteBuffer in = ByteBuffer.wrap(name);
        return 31 * in.getLong() + in.getLong();
    }

    private static byte[] nextId(ByteBuffer in) {
        byte[] id = new byte[AbstractID.SIZE];
        in.get(id);
        return id;
    }
}
