package io.dovetail.master.core.model;

import java.io.IOException;

/** No worker can take a partition, which the engine may therefore give to its own shuffle. The message says why. */
public final class NoWorkerException extends IOException {
    private static final long serialVersionUID = 1L;

    public NoWorkerException(String message) {
        super(message);
    }
}
