package io.dovetail.flink.task;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Throwables;
import io.dovetail.api.Endpoint;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.master.WorkersUnreachableException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.io.network.partition.consumer.PartitionConnectionException;

/**
 * Turns the client's failures into the exceptions on which Flink and the master act. None of them ends the job, since a
 * failure may be specific to this TaskManager. For the task's thread, which it may block.
 */
final class TaskFailures {
    private static final long CONNECT_SECONDS = 3;

    private final ShuffleClient client;
    private final Supplier<List<Endpoint>> jobWorkers;

    TaskFailures(ShuffleClient client, Supplier<List<Endpoint>> jobWorkers) {
        this.client = client;
        this.jobWorkers = jobWorkers;
    }

    IOException ofOutput(Throwable cause) {
        return of(cause, WorkersUnreachableException::new);
    }

    IOException ofInput(Throwable cause) {
        return of(cause, WorkersUnreachableException.ForInput::new);
    }

    /** First connects to the job's workers, for a few seconds at most, to detect a fault of this TaskManager. */
    private IOException of(Throwable cause, Function<Throwable, IOException> unreachable) {
        // The key of another tenant can open connections, but all its requests for this job are denied.
        boolean isDenied =
                Throwables.getCausalChain(cause).stream().anyMatch(each -> RefusedException.is(each, Reason.DENIED));
        return isDenied || reachesNoWorker() ? unreachable.apply(cause) : new IOException(cause.getMessage(), cause);
    }

    private boolean reachesNoWorker() {
        List<Endpoint> workers = jobWorkers.get();
        if (workers.isEmpty()) {
            return false;
        }
        CompletableFuture<Boolean> none = new CompletableFuture<>();
        AtomicInteger untried = new AtomicInteger(workers.size());
        client.loop().execute(() -> {
            for (Endpoint worker : workers) {
                client.connect(worker, connection -> none.complete(false), failure -> {
                    if (untried.decrementAndGet() == 0) {
                        none.complete(true);
                    }
                });
            }
        });
        try {
            return none.get(CONNECT_SECONDS, SECONDS);
        } catch (TimeoutException | ExecutionException e) {
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /** Only this type makes Flink rerun the producer. The cause is sent to the JobManager, so it is a JDK class. */
    static IOException lost(ResultPartitionID partition, Throwable cause) {
        return new PartitionConnectionException(partition, new IOException(cause.getMessage()));
    }
}
