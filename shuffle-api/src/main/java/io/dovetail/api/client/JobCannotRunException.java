package io.dovetail.api.client;

import java.io.IOException;

/**
 * The master's judgement that a failure must repeat, which no task can make. The message says what the operator can do.
 */
public final class JobCannotRunException extends IOException {
    private static final long serialVersionUID = 1L;

    public JobCannotRunException(String message) {
        super(message);
    }
}
