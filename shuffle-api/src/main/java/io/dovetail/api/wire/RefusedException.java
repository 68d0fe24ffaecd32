package io.dovetail.api.wire;

import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.SessionMessages.Refusal;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A worker's refusal, as thrown on either side. */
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

    /** What to tell the client of any failure. */
    public static Refusal toRefusal(Throwable failure) {
        return failure instanceof RefusedException refused
                ? new Refusal(refused.reason, String.valueOf(refused.getMessage()))
                : new Refusal(Reason.UNAVAILABLE, failure.toString());
    }
}
