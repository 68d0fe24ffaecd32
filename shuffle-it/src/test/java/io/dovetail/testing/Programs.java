package io.dovetail.testing;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** Runs the machine's own programs, with which a test sets itself up. */
public final class Programs {
    private Programs() {}

    public static String run(String... words) {
        return run(new ProcessBuilder(words));
    }

    public static String jcmd(long pid, String command) {
        return run(Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(), String.valueOf(pid), command);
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
