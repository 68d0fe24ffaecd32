package io.dovetail.worker.server;

import io.dovetail.api.Failures;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/**
 * The worker's end of a stream. The connection calls {@link #start}, then passes on messages, blocks and ticks until
 * the stream ends, which runs {@link #onEnd} once. Everything runs on the connection's loop.
 */
abstract class ServerStream {
    final ServerConnection connection;
    final int id;
    private boolean ended;
    private long heldBytes;
    private int pendingSteps;

    ServerStream(ServerConnection connection, int id) {
        this.connection = connection;
        this.id = id;
    }

    /** An exception from this or the next three methods ends the stream with an error response. */
    abstract void start() throws IOException;

    void onMessage(Message message) throws IOException {
        throw new RefusedException(Reason.INVALID, "a " + message.getClass().getSimpleName() + " is out of place");
    }

    /** The stream owns the buffer, also when it throws. */
    void onBlocks(ByteBuf blocks) throws IOException {
        blocks.release();
    }

    /** Runs once a second. */
    void tick() throws IOException {}

    boolean expectsBlocks(int length) {
        return false;
    }

    /** Returns the credit that the client was given and has not used. */
    long unusedCredit() {
        return 0;
    }

    /** Releases the stream's resources. Work that is running on another thread cleans up when it returns. */
    void onEnd() {}

    /** Runs before {@link #onEnd} if a refusal ends the stream. */
    void onRefused(RefusedException refusal) {}

    final boolean hasEnded() {
        return ended;
    }

    final void send(Message message) {
        if (!ended) {
            connection.channel().send(id, message);
        }
    }

    final void finish() {
        send(new Done());
        end();
    }

    final void fail(Throwable cause) {
        Throwable failure = Failures.unwrap(cause);
        if (!ended && failure instanceof RefusedException refusal) {
            connection.meter().onRefused(refusal);
            onRefused(refusal);
        }
        send(RefusedException.toResponse(failure));
        end();
    }

    final void end() {
        if (!ended) {
            ended = true;
            connection.forget(id);
            onEnd();
            releaseHeapIfDone();
        }
    }

    /** Counts heap against the connection until the stream has ended and none of its steps is pending. */
    final void reserveHeap(long bytes) throws RefusedException {
        connection.account.take(bytes);
        heldBytes += bytes;
    }

    final void releaseHeap(long bytes) {
        connection.account.giveBack(bytes);
        heldBytes -= bytes;
    }

    private void releaseHeapIfDone() {
        if (ended && pendingSteps == 0) {
            releaseHeap(heldBytes);
        }
    }

    /** Runs {@code next} on the loop once the memory is granted, unless the stream has ended. */
    final void acquire(MemoryQuota memory, int bytes, Runnable next) {
        pendingSteps++;
        memory.acquire(bytes, () -> {
            pendingSteps--;
            if (ended) {
                memory.release(bytes);
                releaseHeapIfDone();
            } else {
                next.run();
            }
        });
    }

    /** The continuation of a step. An exception ends the stream with an error response. */
    interface Next<T> {
        void accept(T value) throws RefusedException;
    }

    /** Runs {@code next} on the loop after the step, unless the step failed or the stream has ended. */
    final <T> void continueAfter(CompletableFuture<T> step, Next<T> next) {
        pendingSteps++;
        step.whenCompleteAsync(
                (value, failure) -> {
                    try {
                        if (failure != null) {
                            fail(failure);
                        } else if (!ended) {
                            next.accept(value);
                        }
                    } catch (RefusedException | RuntimeException e) {
                        fail(e);
                    }
                    pendingSteps--;
                    releaseHeapIfDone();
                },
                connection.loop);
    }
}
