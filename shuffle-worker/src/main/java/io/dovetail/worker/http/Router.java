package io.dovetail.worker.http;

import com.google.common.base.Splitter;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands a request to the first route that matches it. */
final class Router {
    private static final Logger LOG = LoggerFactory.getLogger(Router.class);
    private static final Splitter SEGMENTS = Splitter.on('/').omitEmptyStrings();

    private final List<Route> routes;

    Router(List<Route> routes) {
        this.routes = List.copyOf(routes);
    }

    Response answer(String method, String uri, HttpHeaders headers, byte[] body) {
        QueryStringDecoder target = new QueryStringDecoder(uri);
        List<String> segments;
        Map<String, List<String>> query;
        try {
            // Split before decoding, so that an escaped slash stays inside its segment.
            segments = SEGMENTS.splitToStream(target.rawPath())
                    .map(segment -> new QueryStringDecoder(segment).path())
                    .toList();
            query = target.parameters();
        } catch (IllegalArgumentException e) {
            return Response.error(400, "The URL is malformed: " + e.getMessage());
        }

        Set<String> allowed = new TreeSet<>();
        for (Route route : routes) {
            Optional<Map<String, String>> parameters = match(route, segments);
            if (parameters.isPresent()) {
                if (route.method().equals(method.equals("HEAD") ? "GET" : method)) {
                    return !route.method().equals("GET") && isFromAnotherSite(headers)
                            ? Response.error(403, "A page of another site may not change anything here.")
                            : run(route, new Request(parameters.get(), query, headers, body));
                }
                allowed.add(route.method());
            }
        }
        if (allowed.isEmpty()) {
            return Response.error(404, "Not found: " + target.rawPath());
        }
        String methods = String.join(", ", allowed);
        return Response.error(405, target.rawPath() + " takes " + methods + ", not " + method + ".")
                .withHeader("allow", methods);
    }

    /** A browser names the page behind each request that may change state. Other clients name none. */
    private static boolean isFromAnotherSite(HttpHeaders headers) {
        String host = headers.get("host", "");
        return headers.getAll("origin").stream()
                .anyMatch(origin ->
                        !origin.equalsIgnoreCase("http://" + host) && !origin.equalsIgnoreCase("https://" + host));
    }

    private static Optional<Map<String, String>> match(Route route, List<String> segments) {
        List<String> pattern = SEGMENTS.splitToList(route.path());
        if (pattern.size() != segments.size()) {
            return Optional.empty();
        }
        Map<String, String> parameters = new HashMap<>();
        for (int i = 0; i < pattern.size(); i++) {
            String expected = pattern.get(i);
            if (expected.startsWith("{")) {
                parameters.put(expected.substring(1, expected.length() - 1), segments.get(i));
            } else if (!expected.equals(segments.get(i))) {
                return Optional.empty();
            }
        }
        return Optional.of(parameters);
    }

    private static Response run(Route route, Request request) {
        try {
            return route.handler().handle(request);
        } catch (IOException | RuntimeException e) {
            LOG.error("{} {} failed", route.method(), route.path(), e);
            return Response.error(500, "The request failed; the worker's log has the cause.");
        }
    }
}
