package io.dovetail.api.client;

import java.io.IOException;

/** A failure that running the task again will not cure. The message says what the operator can do. */
public final class JobCannotRunException extends IOException {
    private static final long serialVersionUID = 1L;

    public JobCannotRunException(String message) {
        super(message);
    }
}
