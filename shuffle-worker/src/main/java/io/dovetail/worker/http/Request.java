package io.dovetail.worker.http;

import io.dovetail.api.auth.Principal;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A whole request, copied out of Netty's buffers so that a handler has nothing to release. {@code sender} is empty for
 * an {@link Access#OPEN} route. {@code pathParameters} has the decoded values of the route's {@code {name}} segments.
 */
public record Request(
        Optional<Principal> sender,
        Map<String, String> pathParameters,
        Map<String, List<String>> query,
        HttpHeaders headers,
        byte[] body) {
    public Principal caller() {
        return sender.orElseThrow(() -> new IllegalStateException("An open route does not know its caller"));
    }

    public String pathParameter(String name) {
        String value = pathParameters.get(name);
        if (value == null) {
            throw new IllegalArgumentException("The route has no segment {" + name + "}");
        }
        return value;
    }

    /** Returns the first value of a query parameter. */
    public Optional<String> queryParameter(String name) {
        return query.getOrDefault(name, List.of()).stream().findFirst();
    }
}
