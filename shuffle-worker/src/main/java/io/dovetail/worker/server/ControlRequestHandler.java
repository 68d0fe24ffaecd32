package io.dovetail.worker.server;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.Message;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Answers some kinds of {@link ControlRequest}. Its methods are called on event loops, and must not block. */
public interface ControlRequestHandler {
    /** Returns null for a request of another kind. A failure goes to the client as an error response. */
    @Nullable
    CompletableFuture<? extends Message> answer(Principal requester, ControlRequest request);
    /** Called before the writer hears of the commit. */
    default void onCommitted(long epoch, PartitionSpec spec, long[] sizes) {}
}
