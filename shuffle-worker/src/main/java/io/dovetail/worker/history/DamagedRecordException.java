package io.dovetail.worker.history;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A job's file holds other bytes than were written, or is missing from a folder that is there. This does not pass. */
final class DamagedRecordException extends IOException {
    private static final long serialVersionUID = 1L;

    DamagedRecordException(@Nullable String why, @Nullable Throwable cause) {
        super(why, cause);
    }
}
