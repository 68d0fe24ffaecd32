package io.dovetail.worker.store;

import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.util.Optional;

/** What the worker lacked when it refused a request. */
public enum Shortage {
    QUOTA,
    SPACE,
    MEMORY;

    /** Marks a refusal, since its reason tells the client what to do and not what was short. */
    private static final class Marker extends Exception {
        private static final long serialVersionUID = 1L;

        final Shortage shortage;

        Marker(Shortage shortage) {
            super("a limit was reached", null, false, false);
            this.shortage = shortage;
        }
    }

    RefusedException refusal(Reason reason, String text) {
        RefusedException refusal = new RefusedException(reason, text);
        refusal.initCause(new Marker(this));
        return refusal;
    }

    /** Returns nothing for a refusal that has another cause, such as a drain. */
    public static Optional<Shortage> of(RefusedException refusal) {
        if (refusal.getCause() instanceof Marker marker) {
            return Optional.of(marker.shortage);
        }
        return switch (refusal.reason()) {
            case NO_ROOM, TOO_LARGE -> Optional.of(SPACE);
            case BUSY -> Optional.of(MEMORY);
            default -> Optional.empty();
        };
    }
}
