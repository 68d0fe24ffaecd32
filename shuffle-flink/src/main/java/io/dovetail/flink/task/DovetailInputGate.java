package io.dovetail.flink.task;

import io.dovetail.api.block.CodecThreads;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.SubpartitionRange;
import io.dovetail.master.DovetailShuffleDescriptor;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.flink.runtime.checkpoint.channel.InputChannelInfo;
import org.apache.flink.runtime.event.TaskEvent;
import org.apache.flink.runtime.execution.CancelTaskException;
import org.apache.flink.runtime.io.PullingAsyncDataInput.EndOfDataStatus;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.io.network.partition.consumer.BufferOrEvent;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.apache.flink.runtime.io.network.partition.consumer.InputChannel;

/**
 * A task's blocking input. The task's thread polls it, and Flink recycles the buffers that it gets. {@link #close} and
 * {@link #resolve} may come from other threads.
 *
 * <p>Methods that only some Flink versions declare have no {@code @Override}.
 */
@SuppressWarnings("MissingOverride")
final class DovetailInputGate extends IndexedInputGate {
    final PartitionReader reader;
    final CompletableFuture<Void> closed = new CompletableFuture<>();
    private final int gateIndex;
    private final GateChannels channels;

    private final BlockDecoder decoder;

    /** Completed while no lock is held, since the callback of a union gate takes that gate's lock. */
    private volatile CompletableFuture<Void> available = new CompletableFuture<>();

    private volatile boolean finished;

    DovetailInputGate(int gateIndex, GateChannels channels, ShuffleClient client, CodecThreads codecThreads) {
        this.gateIndex = gateIndex;
        this.channels = channels;
        this.reader = new PartitionReader(client, channels.count(), () -> available.complete(null));
        this.decoder = new BlockDecoder(reader, channels, codecThreads, new TaskFailures(client, channels::jobWorkers));
    }

    @Override
    public void requestPartitions() {
        read(channels.request());
    }

    void resolve(DovetailShuffleDescriptor partition) {
        read(channels.resolve(partition));
    }

    private void read(List<SubpartitionRange> ranges) {
        if (!ranges.isEmpty()) {
            reader.read(ranges);
        }
    }

    @Override
    public Optional<BufferOrEvent> pollNext() throws IOException {
        if (finished) {
            return Optional.empty();
        }
        BufferOrEvent next;
        boolean more;
        synchronized (decoder) {
            if (closed.isDone()) {
                throw new CancelTaskException("The input gate is closed.");
            }
            next = decoder.next();
            finished = decoder.isFinished();
            more = !finished && decoder.hasMore();
        }
        if (finished) {
            available.complete(null);
            reader.close();
        } else if (!more && available.isDone()) {
            available = new CompletableFuture<>();
            // Data that arrived since the check above completed the old future.
            if (reader.isAvailable()) {
                available.complete(null);
            }
        } else if (more) {
            available.complete(null);
        }
        if (next != null) {
            next.setMoreAvailable(more);
        }
        return Optional.ofNullable(next);
    }

    @Override
    public Optional<BufferOrEvent> getNext() throws IOException, InterruptedException {
        while (true) {
            Optional<BufferOrEvent> next = pollNext();
            if (next.isPresent() || finished) {
                return next;
            }
            try {
                available.get();
            } catch (ExecutionException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    @Override
    public CompletableFuture<?> getAvailableFuture() {
        CompletableFuture<Void> future = available;
        return future.isDone() ? AVAILABLE : future;
    }

    @Override
    public boolean isFinished() {
        return finished;
    }

    @Override
    public EndOfDataStatus hasReceivedEndOfData() {
        synchronized (decoder) {
            return decoder.endOfDataStatus();
        }
    }

    @Override
    public List<InputChannelInfo> getUnfinishedChannels() {
        synchronized (decoder) {
            return IntStream.range(0, channels.count())
                    .filter(channel -> !decoder.hasEnded(channel))
                    .mapToObj(channel -> channels.get(channel).getChannelInfo())
                    .toList();
        }
    }

    @Override
    public void close() {
        closed.complete(null);
        reader.close();
        synchronized (decoder) {
            decoder.discard();
        }
    }

    @Override
    public int getGateIndex() {
        return gateIndex;
    }

    @Override
    public int getNumberOfInputChannels() {
        return channels.count();
    }

    @Override
    public InputChannel getChannel(int index) {
        return channels.get(index);
    }

    @Override
    public void sendTaskEvent(TaskEvent event) throws IOException {
        throw new IOException("The producers of a blocking exchange have ended, and cannot receive " + event);
    }

    @Override
    public CompletableFuture<Void> getStateConsumedFuture() {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public void setup() {}

    @Override
    public void finishReadRecoveredState() {}

    @Override
    public void resumeConsumption(InputChannelInfo channel) {}

    @Override
    public void acknowledgeAllRecordsProcessed(InputChannelInfo channel) {}

    @Override
    public void triggerDebloating() {}

    /** Since Flink 2.0. No channel is ever paused, since the writer refuses events that would pause one. */
    public void resumeGateConsumption() {}

    /** Since Flink 2.0. */
    public ResultPartitionType getConsumedPartitionType() {
        return ResultPartitionType.BLOCKING;
    }

    /** Since Flink 2.3. */
    public CompletableFuture<Void> getBufferFilteringCompleteFuture() {
        return CompletableFuture.completedFuture(null);
    }

    /** Since Flink 2.3. A blocking input has no channel state to recover. */
    public void setCheckpointingDuringRecoveryEnabled(boolean enabled) {}

    /** Since Flink 2.3. */
    public boolean isCheckpointingDuringRecoveryEnabled() {
        return false;
    }
}
