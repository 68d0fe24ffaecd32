package io.dovetail.api.client;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import io.dovetail.api.Endpoint;
import io.dovetail.api.block.Block;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.ReadMessages.Finished;
import io.dovetail.api.wire.ReadMessages.Missing;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Preparing;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * A reader's stream for one epoch on one worker. It passes valid blocks to the {@link PartitionReader}, and frees the
 * others. Confined to the loop.
 */
final class FetchRequest implements StreamHandler {
    /** A drained worker's machine may be gone, and then a connection attempt hangs instead of being refused. */
    private static final long CONNECT_MILLIS = 3_000;

    record Source(Endpoint worker, long epoch) {}

    private record Range(int first, int last) {}

    final Source source;
    private final PartitionReader reader;
    private final JobDescriptor job;

    private final Map<Integer, ChannelProgress> unfinished = new LinkedHashMap<>();
    private Connection.@Nullable Stream stream;
    private long credit;
    private long stalledMillis;
    private boolean progressed;
    private boolean preparing;
    private boolean sawBadBlock;
    private boolean ended;

    FetchRequest(PartitionReader reader, JobDescriptor job, Source source) {
        this.reader = reader;
        this.job = job;
        this.source = source;
    }

    void add(ChannelProgress progress) {
        ChannelProgress duplicate = unfinished.put(progress.range.partition(), progress);
        checkArgument(duplicate == null, "two channels of one reader name the same partition");
    }

    void start(ShuffleClient client, Mode mode) {
        client.connect(source.worker(), connection -> open(connection, mode), this::onFailure);
    }

    private void open(Connection connection, Mode mode) {
        if (!ended) {
            stream = connection.open(request(mode), this);
            reader.onFetchOpened(connection.roundTripMillis());
        }
    }

    private Read request(Mode mode) {
        Map<Range, RoaringBitmap> byRange = new LinkedHashMap<>();
        Map<Integer, Integer> resumeAt = new LinkedHashMap<>();
        unfinished.forEach((partition, progress) -> {
            Range range = new Range(progress.range.first(), progress.range.last());
            byRange.computeIfAbsent(range, key -> new RoaringBitmap()).add(partition);
            if (progress.nextBlock > 0) {
                resumeAt.put(partition, progress.nextBlock);
            }
        });
        List<Selection> selections = new ArrayList<>();
        byRange.forEach((range, partitions) -> {
            partitions.runOptimize();
            selections.add(new Selection(partitions, range.first(), range.last()));
        });
        return new Read(source.epoch(), mode, selections, resumeAt);
    }

    boolean isOpen() {
        return stream != null;
    }

    /** Can be negative, since the worker completes the block in which the credit runs out. */
    long credit() {
        return credit;
    }

    void grant(int bytes) {
        credit += bytes;
        requireNonNull(stream).send(new Credit(bytes));
    }

    @Override
    public boolean expectsBlocks(int length) {
        return credit > 0 && length < credit + Block.MAX_BYTES;
    }

    /** Delivers the blocks before the first invalid one, so that each channel's position matches what it delivered. */
    @Override
    public void onBlocks(ByteBuf blocks) throws IOException {
        credit -= blocks.readableBytes();
        int[] channels = new int[32];
        int count = 0;
        int at = 0;
        while (at < blocks.writerIndex()) {
            ChannelProgress progress = channelOf(blocks, at);
            if (progress == null) {
                sawBadBlock = true;
                break;
            }
            progress.nextBlock = Block.number(blocks, at) + 1;
            progress.onProgress();
            channels = Ints.ensureCapacity(channels, count + 1, count);
            channels[count++] = progress.range.channel();
            at += Block.length(blocks, at);
        }
        if (count == 0) {
            blocks.release();
        } else {
            onProgress();
            reader.deliver(new ReadEvent.Blocks(blocks.writerIndex(at), Arrays.copyOf(channels, count)));
        }
        if (sawBadBlock) {
            throw new IOException("it sent a block with a bad checksum");
        }
    }

    private @Nullable ChannelProgress channelOf(ByteBuf blocks, int at) {
        if (!Block.isValid(blocks, at, source.epoch())) {
            return null;
        }
        ChannelProgress progress = unfinished.get(Block.partition(blocks, at));
        int subpartition = Block.subpartition(blocks, at);
        return progress != null && progress.accepts(subpartition, Block.number(blocks, at)) ? progress : null;
    }

    @Override
    public void onMessage(Message message) throws IOException {
        if (message instanceof Finished finished) {
            int[] channels = take(finished.partitions()).stream()
                    .mapToInt(progress -> progress.range.channel())
                    .toArray();
            if (channels.length > 0) {
                onProgress();
                reader.deliver(new ReadEvent.Ended(channels, finished.endMark()));
            }
        } else if (message instanceof Preparing) {
            preparing = true;
            stalledMillis = 0;
        } else if (message instanceof Missing missing) {
            List<ChannelProgress> channels = take(missing.partitions());
            // A worker whose bucket hangs gives this answer late, and the reader's timeout must include that time.
            channels.forEach(progress -> progress.onStalled(stalledMillis));
            reader.onMissing(channels, source.worker(), missing.reason());
        } else if (message instanceof Done && unfinished.isEmpty()) {
            ended = true;
            reader.onFetchEnded(this);
        } else {
            throw new ProtocolException(
                    "it sent an unexpected " + message.getClass().getSimpleName());
        }
    }

    private List<ChannelProgress> take(RoaringBitmap partitions) throws ProtocolException {
        for (int partition : partitions) {
            if (!unfinished.containsKey(partition)) {
                throw new ProtocolException("it reported partition " + partition + ", which it was not asked for");
            }
        }
        List<ChannelProgress> taken = new ArrayList<>();
        partitions.forEach((int partition) -> taken.add(requireNonNull(unfinished.remove(partition))));
        return taken;
    }

    private void onProgress() {
        progressed = true;
        preparing = false;
        stalledMillis = 0;
    }

    /** Time without credit is no stall, since the consumer may pause for as long as it likes. */
    boolean waitsForWorker() {
        return stream == null || credit > 0;
    }

    DelayReporter.Cause cause() {
        String problem = stream == null ? "it has not accepted the connection" : "it has sent nothing";
        return new DelayReporter.Cause(
                job, source.worker(), preparing ? "it is merging small slices, or reading its object store" : problem);
    }

    void tick(ShuffleClient client, long millis) {
        if (waitsForWorker()) {
            stalledMillis += millis;
        }
        if (stream == null && !ended && stalledMillis >= CONNECT_MILLIS) {
            client.health.suspect(source.worker());
            onFailure(new SocketTimeoutException("no connection within " + CONNECT_MILLIS / 1000 + " s"));
        } else if (stalledMillis > ReplicaWriter.STALL_MILLIS) {
            onFailure(new SocketTimeoutException("no progress for " + ReplicaWriter.STALL_MILLIS / 1000 + " s"));
        }
    }

    @Override
    public void onFailure(Throwable cause) {
        if (ended) {
            return;
        }
        cancel();
        for (ChannelProgress progress : unfinished.values()) {
            if (progressed) {
                progress.retryMillis = 0;
            } else if (RefusedException.is(cause, Reason.BUSY)) {
                progress.onBusy();
            }
            progress.onStalled(stalledMillis);
        }
        reader.onFetchFailed(this, List.copyOf(unfinished.values()), cause, sawBadBlock);
    }

    void cancel() {
        ended = true;
        if (stream != null) {
            stream.cancel();
        }
    }
}
