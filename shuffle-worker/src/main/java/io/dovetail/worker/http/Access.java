package io.dovetail.worker.http;

import io.dovetail.api.auth.Principal;

/** Who may call a route if the worker has keys. The key {@code admin} may call all, as anybody may without keys. */
public enum Access {
    /** A GET request needs no token. */
    OPEN("anybody"),
    MONITOR("monitor or admin"),
    /** The handler must show and change only what belongs to the calling tenant. */
    TENANT("a tenant or admin"),
    ADMIN("admin");

    private final String callers;

    Access(String callers) {
        this.callers = callers;
    }

    boolean admits(Principal caller) {
        return switch (this) {
            case OPEN -> true;
            case MONITOR -> caller.mayMonitor();
            case TENANT -> caller.isTenant() || caller.mayAdminister();
            case ADMIN -> caller.mayAdminister();
        };
    }

    Response forbidden(Principal caller) {
        return Response.error(403, "This needs the token of " + callers + ", and yours is of " + caller.name() + ".");
    }
}
