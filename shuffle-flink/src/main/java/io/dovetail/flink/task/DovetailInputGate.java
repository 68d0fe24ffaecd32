package io.dovetail.flink.task;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.block.CodecThreads;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.SubpartitionRange;
import io.dovetail.master.DovetailShuffleDescriptor;
import java.io.IOException;
import java.util.ArrayList;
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
import org.apache.flink.runtime.io.network.partition.consumer.DovetailInputChannel;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.apache.flink.runtime.io.network.partition.consumer.InputChannel;
import org.apache.flink.runtime.shuffle.NettyShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * A task's blocking or hybrid input. The task's thread polls it, and Flink recycles the buffers that it gets. {@link #close} and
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
    private final ChannelEnds ends;

    /** Null if every partition is known to be on the workers. */
    private final @Nullable LocalChannels local;

    /** Completed while no lock is held, since the callback of a union gate takes that gate's lock. */
    private volatile CompletableFuture<Void> available = new CompletableFuture<>();

    private volatile @Nullable IOException localFailure;
    private volatile boolean finished;

    DovetailInputGate(
            int gateIndex,
            GateChannels channels,
            @Nullable LocalChannels local,
            ShuffleClient client,
            CodecThreads codecThreads) {
        this.gateIndex = gateIndex;
        this.channels = channels;
        this.local = local;
        this.ends = new ChannelEnds(channels.count());
        this.reader = new PartitionReader(client, channels.count(), this::onAvailable);
        this.decoder = new BlockDecoder(reader, channels, codecThreads, new TaskFailures(client, channels::jobWorkers));
    }

    @Override
    public void requestPartitions() {
        read(channels.request());
        if (hasLocalData()) {
            onAvailable();
        }
    }

    void resolve(ShuffleDescriptor partition) {
        read(channels.resolve(partition));
    }

    private void read(List<DovetailInputChannel> known) {
        List<SubpartitionRange> ranges = new ArrayList<>();
        for (DovetailInputChannel channel : known) {
            if (channel.partition() instanceof DovetailShuffleDescriptor partition) {
                ranges.add(GateChannels.rangeOf(channel, partition));
            } else {
                readLocally((NettyShuffleDescriptor) channel.partition());
            }
        }
        if (!ranges.isEmpty()) {
            reader.read(ranges);
        }
    }

    /** A failure goes to the task's next poll, like that of any channel. */
    private void readLocally(NettyShuffleDescriptor partition) {
        try {
            if (localFailure == null) {
                requireNonNull(local).read(partition);
            }
        } catch (IOException e) {
            localFailure = e;
            onAvailable();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            localFailure = new IOException(e);
            onAvailable();
        }
    }

    private void onAvailable() {
        available.complete(null);
    }

    private boolean hasLocalData() {
        return local != null && (localFailure != null || local.isAvailable(this::onAvailable));
    }

    @Override
    public Optional<BufferOrEvent> pollNext() throws IOException, InterruptedException {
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
            more = decoder.hasMore();
        }
        if (next == null && local != null) {
            if (localFailure != null) {
                throw localFailure;
            }
            next = local.poll();
        }
        if (next != null && next.isEvent()) {
            finished = ends.onEvent(next);
        }
        more = !finished && (more || hasLocalData());
        if (finished) {
            available.complete(null);
            reader.close();
        } else if (!more && available.isDone()) {
            available = new CompletableFuture<>();
            // Data that arrived since the check above completed the old future.
            if (reader.isAvailable() || hasLocalData()) {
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
        return ends.endOfDataStatus();
    }

    @Override
    public List<InputChannelInfo> getUnfinishedChannels() {
        return IntStream.range(0, channels.count())
                .filter(channel -> !ends.hasEnded(channel))
                .mapToObj(channel -> channels.get(channel).getChannelInfo())
                .toList();
    }

    @Override
    public void close() {
        closed.complete(null);
        if (local != null) {
            local.close();
        }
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
        return channels.type;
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
