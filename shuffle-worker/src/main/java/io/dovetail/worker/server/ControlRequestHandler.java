package io.dovetail.worker.server;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.HistoryMessages.ControlRequest;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.util.concurrent.CompletableFuture;

/** The part of a worker that keeps history. Its methods are called on event loops, and must not block. */
public interface ControlRequestHandler {
    /** For a service that only holds data. */
    ControlRequestHandler NONE = new ControlRequestHandler() {
        @Override
        public void onCommitted(long epoch, PartitionSpec spec, long[] sizes) {}

        @Override
        public CompletableFuture<? extends Message> answer(Principal asker, ControlRequest inquiry) {
            return CompletableFuture.failedFuture(
                    new RefusedException(Reason.UNAVAILABLE, "this worker keeps no history"));
        }
    };

    /** Called before the writer hears of the commit. */
    void onCommitted(long epoch, PartitionSpec spec, long[] sizes);

    /** A failure becomes a refusal. */
    CompletableFuture<? extends Message> answer(Principal asker, ControlRequest inquiry);
}
