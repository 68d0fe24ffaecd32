package io.dovetail.flink.task;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.io.network.partition.PartitionNotFoundException;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.io.network.partition.consumer.BufferOrEvent;
import org.apache.flink.runtime.io.network.partition.consumer.SingleInputGate;
import org.apache.flink.runtime.shuffle.NettyShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleEnvironment;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Reads those channels of a Dovetail gate whose partitions are in Flink's own shuffle, as after a fallback. It uses a
 * gate of Flink's with the same channels, all unknown at first, and makes only its own ones known there. That gate
 * takes no memory until then.
 *
 * <p>The task's thread polls. The other methods may be called from any thread.
 */
final class LocalChannels {
    /** About as long as Flink's own channels repeat a request by default. */
    private static final int REGISTRATION_WAIT_MILLIS = 20_000;

    private static final int POLL_MILLIS = 5;

    private final ShuffleEnvironment<?, ?> environment;
    private final SingleInputGate gate;
    private final ResourceID taskManager;

    /** Only the task's thread uses it. */
    private @Nullable CompletableFuture<?> watched;

    private boolean started;

    LocalChannels(ShuffleEnvironment<?, ?> environment, SingleInputGate gate, ResourceID taskManager) {
        this.environment = environment;
        this.gate = gate;
        this.taskManager = taskManager;
    }

    /** Starts to read a partition, which must not have been given before. It may wait for its producer or for network memory. */
    void read(NettyShuffleDescriptor partition) throws IOException, InterruptedException {
        if (partition.isLocalTo(taskManager)) {
            awaitRegistered(partition.getResultPartitionID());
        }
        if (!gate.getCloseFuture().isDone()) {
            update(partition);
        }
    }

    private synchronized void update(NettyShuffleDescriptor partition) throws IOException, InterruptedException {
        try {
            if (!started) {
                started = true;
                gate.setup();
                gate.requestPartitions();
            }
            gate.updateInputChannel(taskManager, partition);
        } catch (RuntimeException e) {
            // An unchecked exception from an update of a partition would stop the TaskManager.
            throw new IOException("Flink's own shuffle cannot read " + partition.getResultPartitionID(), e);
        } finally {
            // Closing does not wait for this method, and may have come before the gate had its memory.
            if (gate.getCloseFuture().isDone() && gate.getBufferPool() != null) {
                gate.getBufferPool().lazyDestroy();
            }
        }
    }

    /**
     * A hybrid consumer can start before a producer on the same TaskManager. Flink cannot repeat a local request that an
     * update of a channel has made, and would fail the task.
     */
    private void awaitRegistered(ResultPartitionID partition) throws IOException, InterruptedException {
        for (int waited = 0; !isRegistered(partition) && !gate.getCloseFuture().isDone(); waited += POLL_MILLIS) {
            if (waited >= REGISTRATION_WAIT_MILLIS) {
                throw new PartitionNotFoundException(partition);
            }
            TimeUnit.MILLISECONDS.sleep(POLL_MILLIS);
        }
    }

    /** Flink reads the metrics under its lock, but hands out its set of partitions unguarded. */
    private boolean isRegistered(ResultPartitionID partition) {
        return environment
                .getMetricsIfPartitionOccupyingLocalResource(partition)
                .isPresent();
    }

    @Nullable
    BufferOrEvent poll() throws IOException, InterruptedException {
        return gate.pollNext().orElse(null);
    }

    /** If nothing is available, {@code onAvailable} runs once something is. For the task's thread. */
    @SuppressWarnings("ReferenceEquality") // The gate replaces its future each time that it runs empty.
    boolean isAvailable(Runnable onAvailable) {
        CompletableFuture<?> future = gate.getAvailableFuture();
        if (!future.isDone() && future != watched) {
            watched = future;
            future.thenRun(onAvailable);
        }
        return future.isDone();
    }

    void close() {
        IOUtils.closeQuietly(gate);
    }
}
