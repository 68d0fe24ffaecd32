package io.dovetail.worker.rest;

import io.dovetail.worker.http.Response;

/** Ends a request with an error reply. */
final class ApiException extends Exception {
    private static final long serialVersionUID = 1L;

    private final int status;

    ApiException(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    Response toResponse() {
        return Response.error(status, String.valueOf(getMessage()));
    }
}
