package io.dovetail.worker.http;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A method, a path and their handler. In a path such as {@code /jobs/{id}}, a name in braces matches any one segment. A
 * GET route answers HEAD too. A route is for {@code admin} alone unless {@link #openTo} says otherwise. It
 * refuses every query parameter that {@link #taking} does not name.
 */
public record Route(String method, String path, Access access, List<String> parameters, Handler handler) {

    /** Runs off the event loop, several at a time, and so may block. An exception becomes status 500. */
    public interface Handler {
        Response handle(Request request) throws IOException;
    }

    public static Route get(String path, Handler handler) {
        return new Route("GET", path, Access.ADMIN, List.of(), handler);
    }

    public static Route post(String path, Handler handler) {
        return new Route("POST", path, Access.ADMIN, List.of(), handler);
    }

    public static Route delete(String path, Handler handler) {
        return new Route("DELETE", path, Access.ADMIN, List.of(), handler);
    }

    public Route openTo(Access callers) {
        return new Route(method, path, callers, parameters, handler);
    }

    public Route taking(String... names) {
        return new Route(method, path, access, List.of(names), handler);
    }

    /** Returns {@code GET /health}. With {@code ?ready} it answers 503 unless {@code notReadyReason} is empty. */
    public static Route health(Supplier<String> notReadyReason) {
        Handler handler = request -> {
            String why = request.query().containsKey("ready") ? notReadyReason.get() : "";
            return why.isEmpty()
                    ? Response.json(200, Map.of("status", "serving"))
                    : Response.error(503, "The worker is not ready: " + why + ".");
        };
        return get("/health", handler).taking("ready").openTo(Access.OPEN);
    }
}
