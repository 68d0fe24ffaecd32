package io.dovetail.worker.server;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.Message;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Answers some kinds of {@link ControlRequest}. Event loops call its methods concurrently, so they must not block. */
public interface ControlRequestHandler {
    /** Returns null to pass the request to the next handler. A failure goes to the client as an error response. */
    @Nullable
    CompletableFuture<? extends Message> answer(Principal requester, ControlRequest request);
    /** Runs after a partition is committed, and before its writer gets the response. */
    default void onCommitted(long epoch, PartitionSpec spec, long[] sizes) {}
}
