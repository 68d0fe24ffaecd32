package io.dovetail.testing;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Runs the machine's own programs, with which a test sets itself up. */
public final class Programs {
    private Programs() {}

    public static String run(String... words) {
        return run(new ProcessBuilder(words));
    }

    /** Returns the output and the errors, and throws with them if the program fails. */
    public static String run(ProcessBuilder command) {
        try {
            Process process = command.redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            checkState(process.onExit().join().exitValue() == 0, "%s failed: %s", command.command(), output);
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
