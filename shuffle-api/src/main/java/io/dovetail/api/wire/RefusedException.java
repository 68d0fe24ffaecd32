package io.dovetail.api.wire;

import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** An {@link ErrorResponse} as an exception, on the worker or the client. */
public final class RefusedException extends IOException {
    private static final long serialVersionUID = 1L;

    private final Reason reason;

    public RefusedException(Reason reason, String text) {
        super(text);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }

    public static boolean is(@Nullable Throwable failure, Reason reason) {
        return failure instanceof RefusedException refused && refused.reason == reason;
    }

    public static ErrorResponse toResponse(Throwable failure) {
        return failure instanceof RefusedException refused
                ? new ErrorResponse(refused.reason, String.valueOf(refused.getMessage()))
                : new ErrorResponse(Reason.UNAVAILABLE, failure.toString());
    }
}
