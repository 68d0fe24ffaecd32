package io.dovetail.worker.common;

import java.io.IOException;

/** A worker cannot start. The message is one line that names the cause and the fix. */
public final class StartupException extends IOException {
    private static final long serialVersionUID = 1L;

    public StartupException(String message) {
        super(message);
    }
}
