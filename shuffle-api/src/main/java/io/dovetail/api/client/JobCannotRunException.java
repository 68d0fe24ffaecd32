package io.dovetail.api.client;

import java.io.IOException;

/** Thrown on the master for a failure that a retry would repeat. The message says what the operator can do. */
public final class JobCannotRunException extends IOException {
    private static final long serialVersionUID = 1L;

    public JobCannotRunException(String message) {
        super(message);
    }
}
