package io.dovetail.worker.rest;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.api.Failures;
import io.dovetail.worker.http.Response;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Ends a request with an error reply. */
final class ApiException extends Exception {
    private static final long serialVersionUID = 1L;

    /** Only reached if the worker stops during a request, since cluster queries have shorter timeouts. */
    private static final long QUERY_TIMEOUT_SECONDS = 10;

    private final int status;

    ApiException(int status, String message) {
        super(message, null, false, false);
        this.status = status;
    }

    Response toResponse() {
        return Response.error(status, String.valueOf(getMessage()));
    }

    /** Waits for the answer to a cluster query. Any failure becomes status 503. */
    static <T> T waitFor(CompletableFuture<T> answer) throws ApiException {
        try {
            return requireNonNull(Uninterruptibles.getUninterruptibly(answer, QUERY_TIMEOUT_SECONDS, TimeUnit.SECONDS));
        } catch (ExecutionException e) {
            throw new ApiException(
                    503, "The workers cannot be asked: " + Failures.describe(requireNonNull(e.getCause())));
        } catch (TimeoutException e) {
            throw new ApiException(503, "The worker is not serving.");
        }
    }
}
