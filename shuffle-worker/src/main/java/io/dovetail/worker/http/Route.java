package io.dovetail.worker.http;

import java.io.IOException;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * A method and path, and the handler that answers them. A GET route answers HEAD too.
 *
 * @param path such as {@code /jobs/{id}}, where a name in braces matches any one segment
 */
public record Route(String method, String path, Handler handler) {

    /** Runs off the event loop, several at a time, and so may block. An exception becomes status 500. */
    @FunctionalInterface
    public interface Handler {
        Response handle(Request request) throws IOException;
    }

    public static Route get(String path, Handler handler) {
        return new Route("GET", path, handler);
    }

    public static Route post(String path, Handler handler) {
        return new Route("POST", path, handler);
    }

    /** Returns {@code GET /health}, which answers 200 while {@code serving} holds and 503 otherwise. */
    public static Route health(BooleanSupplier serving) {
        return get(
                "/health",
                request -> serving.getAsBoolean()
                        ? Response.json(200, Map.of("status", "serving"))
                        : Response.error(503, "The worker is not serving."));
    }
}
