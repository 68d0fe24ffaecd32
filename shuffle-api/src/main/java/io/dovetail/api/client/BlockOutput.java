package io.dovetail.api.client;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.CodecThreads;
import io.dovetail.api.block.ParallelEncoder;
import io.dovetail.api.net.Transport;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Encodes blocks into frames and passes each to a {@link PartitionWriter}, which frees it. Calls block while the
 * workers are behind. Confined to the task's thread, except for the counters. {@link #close} frees an unsent frame.
 */
public final class BlockOutput implements AutoCloseable {
    private static final long CHECK_MILLIS = 100;

    /** What an engine may do on the task's thread while blocks are sent. */
    public interface Observer {
        Observer NONE = new Observer() {};

        /** Must leave the frame unchanged, and keep no reference to it. */
        default void beforeSending(ByteBuf frame) {}

        /** Called regularly during a wait, which it may end with an unchecked exception. */
        default void whileWaiting() {}
    }

    private final PartitionWriter writer;
    private final ParallelEncoder encoder;
    private final Function<Throwable, IOException> translateFailure;
    private final AtomicLong bytesSent = new AtomicLong();
    private final AtomicLong nanosWaited = new AtomicLong();
    private Observer observer = Observer.NONE;
    private @Nullable ByteBuf frame;
    private long expectedBytes;

    public BlockOutput(
            PartitionWriter writer,
            BlockEncoder encoder,
            CodecThreads threads,
            Function<Throwable, IOException> translateFailure) {
        this.writer = writer;
        this.translateFailure = translateFailure;
        this.encoder = new ParallelEncoder(encoder, threads, this::frameFor);
    }

    public void observe(Observer value) {
        observer = value;
    }

    /** Estimates the bytes until the next {@link #flush}, so that a small frame gets a small buffer. */
    public void expect(long bytes) {
        expectedBytes = bytes;
    }

    public void add(int subpartition, boolean event, ByteBuffer content) throws IOException {
        encoder.append(subpartition, event, content);
    }

    private ByteBuf frameFor(int contentLength) throws IOException {
        int neededBytes = BlockEncoder.capacityFor(contentLength);
        if (frame != null && frame.writableBytes() < neededBytes) {
            sendFrame();
        }
        if (frame == null) {
            frame = Transport.BUFFERS.directBuffer(
                    (int) Math.min(writer.frameBytes(), neededBytes + Math.max(0, expectedBytes)));
        }
        expectedBytes -= contentLength;
        return frame;
    }

    public void flush() throws IOException {
        encoder.flush();
        sendFrame();
    }

    private void sendFrame() throws IOException {
        ByteBuf full = frame;
        frame = null;
        if (full != null) {
            bytesSent.addAndGet(full.readableBytes());
            observer.beforeSending(full);
            waitFor(writer.write(full));
        }
    }

    public void commit(int endMark, long[] sizes) throws IOException {
        flush();
        waitFor(writer.commit(endMark, sizes));
    }

    public long bytesSent() {
        return bytesSent.get();
    }

    public long millisWaited() {
        return nanosWaited.get() / 1_000_000;
    }

    public long workerFailures() {
        return writer.workerFailures();
    }

    private void waitFor(CompletableFuture<Void> step) throws IOException {
        long start = System.nanoTime();
        try {
            while (!awaitBriefly(step)) {
                observer.whileWaiting();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for a Dovetail worker");
        } catch (ExecutionException e) {
            throw translateFailure.apply(requireNonNull(e.getCause()));
        } finally {
            nanosWaited.addAndGet(System.nanoTime() - start);
        }
    }

    private static boolean awaitBriefly(CompletableFuture<Void> step) throws InterruptedException, ExecutionException {
        try {
            step.get(CHECK_MILLIS, TimeUnit.MILLISECONDS);
            return true;
        } catch (TimeoutException e) {
            return false;
        }
    }

    @Override
    public void close() {
        if (frame != null) {
            frame.release();
            frame = null;
        }
    }
}
