package io.dovetail.flink.task;

import io.dovetail.api.client.JobCannotRunException;
import java.io.IOException;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.io.network.partition.consumer.PartitionConnectionException;

/** Turns the client's failures into the ones from which Flink draws the right conclusion. */
final class TaskFailures {
    private TaskFailures() {}

    /** Fails the whole job where a restart would only meet the same obstacle. */
    static IOException of(Throwable cause) {
        return cause instanceof JobCannotRunException
                ? new IOException(
                        cause.getMessage(), new SuppressRestartsException(new IOException(cause.getMessage())))
                : new IOException(cause.getMessage(), cause);
    }

    /** Only this kind makes Flink run the producer again. Its cause travels to the JobManager, so it is a plain one. */
    static IOException lost(ResultPartitionID partition, Throwable cause) {
        return new PartitionConnectionException(partition, new IOException(cause.getMessage()));
    }
}
