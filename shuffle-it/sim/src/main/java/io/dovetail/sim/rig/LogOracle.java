package io.dovetail.sim.rig;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;
import org.slf4j.helpers.MessageFormatter;

/**
 * Finds signs of bugs in the log. The product catches and logs unexpected exceptions, which would otherwise hide them
 * from a test.
 */
public final class LogOracle {

    private static final Pattern UNCHECKED = Pattern.compile("java\\.(lang|util|nio)\\.\\w+(Exception|Error)|[\\r\\n]");
    private static final AtomicReference<@Nullable AssertionError> FINDING = new AtomicReference<>();

    private LogOracle() {}

    /**
     * Checks that a text that the product made, such as an error response, is one line and names no unchecked
     * exception.
     */
    static void inspect(String text) {
        if (UNCHECKED.matcher(text).find()) {
            report(text, null);
        }
    }

    public static void report(String text, @Nullable Throwable cause) {
        FINDING.compareAndSet(null, new AssertionError(text, cause));
    }

    /** Throws the first finding since the last call or {@link #reset}. */
    public static void check() {
        AssertionError finding = FINDING.getAndSet(null);
        if (finding != null) {
            throw finding;
        }
    }

    public static void onLog(Level level, String pattern, Object[] arguments, @Nullable Throwable cause) {
        String text = MessageFormatter.basicArrayFormat(pattern, arguments);
        if (level == Level.ERROR || (cause != null && !(cause instanceof IOException))) {
            report(text, cause);
        }
        // The peer registry expects a damaged file, and quotes the exception with which it found that out.
        if (!text.contains("workers are learnt anew")) {
            inspect(text);
        }
    }

    static void reset() {
        FINDING.set(null);
    }
}
