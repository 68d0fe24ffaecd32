package io.dovetail.worker.store;

import com.google.common.util.concurrent.MoreExecutors;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.Block;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A partition that is being written. Its files are touched only by its own tasks, which run one at a time. */
final class Appender implements Upload {
    private static final Logger LOG = LoggerFactory.getLogger(Appender.class);
    private static final int RESUMABLE_SECONDS = 60;

    private final Epoch epoch;
    private final PartitionSpec spec;
    private final Segment segment;
    private final Executor tasks;
    private final long dataStart;
    private final long indexStart;
    private final AtomicInteger streams = new AtomicInteger();
    private int secondsWithoutStream;

    private IndexPage.Builder page = new IndexPage.Builder(0);
    private volatile long bytes;
    private int blocks;
    private boolean prepared;
    private boolean committed;
    private @Nullable IOException failure;

    Appender(Epoch epoch, PartitionSpec spec, Segment segment) {
        this.epoch = epoch;
        this.spec = spec;
        this.segment = segment;
        this.tasks = MoreExecutors.newSequentialExecutor(segment.disk().io());
        this.dataStart = segment.dataEnd;
        this.indexStart = segment.indexEnd;
        segment.disk().writers().incrementAndGet();
    }

    PartitionSpec spec() {
        return spec;
    }

    long bytes() {
        return bytes;
    }

    @Override
    public Disk disk() {
        return segment.disk();
    }

    Appender attach() {
        streams.incrementAndGet();
        return this;
    }

    @Override
    public void detach() {
        streams.decrementAndGet();
    }

    /** Called once a second, by one thread. */
    boolean tickAndCheckAbandoned() {
        secondsWithoutStream = streams.get() == 0 ? secondsWithoutStream + 1 : 0;
        return secondsWithoutStream > RESUMABLE_SECONDS;
    }

    @Override
    public CompletableFuture<Integer> stored() {
        return submit(() -> blocks, () -> {});
    }

    @Override
    public CompletableFuture<Integer> append(ByteBuf frame) {
        return submit(() -> write(frame), frame::release);
    }

    @Override
    public CompletableFuture<Integer> commit(Commit commit) {
        return submit(() -> finish(commit), () -> {});
    }

    /** What has been written so far. */
    CompletableFuture<StoredPartition> snapshot() {
        return submit(() -> new StoredPartition(segment, entry(0, 0), page.build()), () -> {});
    }

    /** For the epoch, once it has removed this from its catalog. Completes when the files are let go. */
    CompletableFuture<Void> discard(RefusedException why) {
        return CompletableFuture.runAsync(() -> undo(why), tasks);
    }

    private int write(ByteBuf frame) throws IOException {
        int from = 0;
        while (from < frame.writerIndex() && Block.number(frame, from) < blocks) {
            from += Block.length(frame, from);
        }
        if (from == frame.writerIndex()) {
            return blocks;
        }
        if (committed || Block.number(frame, from) != blocks) {
            throw new RefusedException(
                    Reason.INVALID,
                    "block " + Block.number(frame, from) + " does not follow the " + blocks + " stored");
        }
        try (OpenFiles.Handle data = disk().files().forWriting(segment.data)) {
            data.write(frame.nioBuffer(from, frame.writerIndex() - from), dataStart + bytes);
        }
        long end = bytes;
        for (int at = from; at < frame.writerIndex(); at += Block.length(frame, at)) {
            page.add(Block.subpartition(frame, at), Block.length(frame, at));
            end += Block.length(frame, at);
            if (++blocks % IndexPage.BLOCKS == 0) {
                writePage();
                page = new IndexPage.Builder(end);
            }
        }
        bytes = end;
        return blocks;
    }

    private int finish(Commit commit) throws IOException {
        if (commit.blocks() != blocks || commit.sizes().length != spec.subpartitions()) {
            throw wrongCount(commit, blocks);
        }
        if (committed) {
            return blocks;
        }
        if (blocks % IndexPage.BLOCKS != 0) {
            writePage();
        }
        ByteBuf sizes = StoredPartition.encodeSizes(spec.number(), commit.sizes());
        StoredPartition.Entry entry = entry(sizes.readableBytes(), commit.endMark());
        writeIndex(sizes.nioBuffer(), entry.sizesStart());
        segment.folder.append(Journal.encode(entry));
        if (!epoch.publish(this, new StoredPartition(segment, entry, null))) {
            throw epoch.released(spec.number());
        }
        committed = true;
        disk().writers().decrementAndGet();
        return blocks;
    }

    static RefusedException wrongCount(Commit commit, int stored) {
        return new RefusedException(
                Reason.INVALID,
                "a commit of " + commit.blocks() + " blocks and " + commit.sizes().length
                        + " subpartitions does not fit the partition, which has " + stored + " blocks");
    }

    private StoredPartition.Entry entry(int sizesBytes, int endMark) {
        return new StoredPartition.Entry(
                spec, segment.number, dataStart, bytes, indexStart, blocks, sizesBytes, endMark);
    }

    private void writePage() throws IOException {
        int number = (blocks - 1) / IndexPage.BLOCKS;
        writeIndex(page.encode(spec.number(), number), indexStart + IndexPage.bytesFor(number * IndexPage.BLOCKS));
    }

    private void writeIndex(ByteBuffer content, long position) throws IOException {
        try (OpenFiles.Handle index = disk().files().forWriting(segment.index)) {
            index.write(content, position);
        }
    }

    private <T> CompletableFuture<T> submit(Callable<T> step, Runnable cleanUp) {
        CompletableFuture<T> result = new CompletableFuture<>();
        tasks.execute(() -> {
            try {
                T value;
                try {
                    value = run(step);
                } finally {
                    cleanUp.run();
                }
                result.complete(value);
            } catch (IOException e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }

    private <T> T run(Callable<T> step) throws IOException {
        if (failure != null) {
            throw failure;
        }
        try {
            if (!prepared) {
                segment.folder.record(epoch::claim);
                prepared = true;
            }
            return step.call();
        } catch (RefusedException e) {
            throw e;
        } catch (Exception e) {
            LOG.warn("Cannot write {} to {}", Ids.describePartition(epoch.id(), spec.number()), segment.data, e);
            if (e instanceof IOException diskError) {
                disk().onWriteFailed(diskError);
            }
            IOException refusal =
                    new RefusedException(Reason.UNAVAILABLE, "cannot write to " + disk().folder() + ": " + e);
            epoch.forget(this);
            undo(refusal);
            throw refusal;
        }
    }

    private void undo(IOException why) {
        if (failure != null || committed) {
            return;
        }
        failure = why;
        disk().writers().decrementAndGet();
        try {
            segment.truncate();
        } catch (IOException e) {
            LOG.warn("Cannot cut an unfinished partition off {}: {}", segment.data, e.toString());
        }
        // The journal may already name this place, so the segment is not given to another writer.
        epoch.leave(segment);
    }
}
