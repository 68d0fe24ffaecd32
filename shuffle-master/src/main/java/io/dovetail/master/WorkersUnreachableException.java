package io.dovetail.master;

import java.io.IOException;

/** A task's TaskManager can connect to no worker of the job, for lack of a route, a key or a certificate. */
public final class WorkersUnreachableException extends IOException {
    private static final long serialVersionUID = 1L;

    public WorkersUnreachableException(Throwable cause) {
        super("This TaskManager can connect to none of the job's Dovetail workers. " + cause.getMessage(), cause);
    }
}
