package io.dovetail.api;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Turns failures into the short phrases that errors and logs quote. */
public final class Failures {
    /** Netty's native transport puts the failed call before the system's own words. */
    private static final Pattern SYSTEM_CALL =
            Pattern.compile("^\\w+\\(\\.\\.\\) failed( with error\\(-?\\d+\\))?: (?=\\S)");

    private Failures() {}

    public static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    public static String describe(Throwable failure) {
        Throwable cause = unwrap(failure);
        return cause instanceof IOException && cause.getMessage() != null
                ? SYSTEM_CALL.matcher(cause.getMessage()).replaceFirst("")
                : cause.toString();
    }

    public static IOException clientClosed() {
        return new IOException("the client is closed");
    }

    /** Lists the first 20 addresses, each with its problem. */
    public static String list(Map<?, String> byAddress) {
        String shown = byAddress.entrySet().stream()
                .limit(20)
                .map(entry -> entry.getKey() + " (" + entry.getValue() + ")")
                .collect(Collectors.joining(", "));
        return byAddress.size() > 20 ? shown + " and " + (byAddress.size() - 20) + " more" : shown;
    }
}
