package io.dovetail.worker.server;

import io.dovetail.api.client.Failures;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** The worker's end of a stream. Everything runs on its session's loop. */
abstract class ServerStream {
    final Session session;
    final int id;
    private boolean ended;

    ServerStream(Session session, int id) {
        this.session = session;
        this.id = id;
    }

    /** An exception from this or the next three methods ends the stream with a refusal. */
    abstract void start() throws IOException;

    void onMessage(Message message) throws IOException {
        throw new RefusedException(Reason.INVALID, "a " + message.getClass().getSimpleName() + " is out of place");
    }

    /** The stream owns the buffer, also when it throws. */
    void onBlocks(ByteBuf blocks) throws IOException {
        blocks.release();
    }

    /** Once a second. */
    void tick() throws IOException {}

    boolean expectsBlocks(int length) {
        return false;
    }

    /** Lets go of what the stream holds. Work that is on another thread cleans up when it returns. */
    void onEnd() {}

    final boolean hasEnded() {
        return ended;
    }

    final void send(Message message) {
        if (!ended) {
            session.link().send(id, message);
        }
    }

    final void finish() {
        send(new Done());
        end();
    }

    final void fail(Throwable cause) {
        send(RefusedException.toRefusal(Failures.unwrap(cause)));
        end();
    }

    final void end() {
        if (!ended) {
            ended = true;
            session.forget(id);
            onEnd();
        }
    }

    /** Continues on the loop, unless the step failed or the stream has ended. */
    final <T> void then(CompletableFuture<T> step, Consumer<T> next) {
        step.whenCompleteAsync(
                (value, failure) -> {
                    try {
                        if (failure != null) {
                            fail(failure);
                        } else if (!ended) {
                            next.accept(value);
                        }
                    } catch (RuntimeException e) {
                        fail(e);
                    }
                },
                session.loop());
    }
}
