package io.dovetail.worker.http;

import io.dovetail.api.auth.Principal;

/** Who may call a route if the worker has keys. The key {@code admin} may call all, as anybody may without keys. */
public enum Access {
    /** A GET request needs no token. */
    OPEN("anybody"),
    MONITOR("monitor, _viewer or admin"),
    /** The handler must show and change only the jobs that the caller may see. {@code _viewer} may only read. */
    TENANT("a tenant, _viewer or admin"),
    ADMIN("admin");

    private final String callers;

    Access(String callers) {
        this.callers = callers;
    }

    boolean admits(Principal caller) {
        return switch (this) {
            case OPEN -> true;
            case MONITOR -> caller.mayMonitor();
            case TENANT -> caller.mayChange() || caller.equals(Principal.VIEWER);
            case ADMIN -> caller.mayAdminister();
        };
    }

    Response forbidden(Principal caller) {
        return Response.error(403, "This needs the token of " + callers + ", and yours is of " + caller.name() + ".");
    }
}
