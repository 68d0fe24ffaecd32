package io.dovetail.worker.history;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A job's file is corrupt, or is missing from a data directory that is present. Trying again does not help. */
final class DamagedRecordException extends IOException {
    private static final long serialVersionUID = 1L;

    DamagedRecordException(@Nullable String why, @Nullable Throwable cause) {
        super(why, cause);
    }
}
