package io.dovetail.testing;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;

/**
 * Kills a process when this JVM ends, even by SIGKILL, which runs no shutdown hook. A small shell waits on a pipe from
 * this JVM: a line means that the process has ended, and the end of the pipe that this JVM has.
 */
final class OrphanGuard {
    private static final String WATCH = "trap '' HUP INT TERM; read -r _ || kill -KILL \"$1\"";

    private OrphanGuard() {}

    static Process start(ProcessBuilder command) throws IOException {
        Process process = command.start();
        Process watcher;
        try {
            watcher = new ProcessBuilder("/bin/sh", "-c", WATCH, "orphan-guard", Long.toString(process.pid()))
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            process.destroyForcibly();
            throw e;
        }
        process.onExit().thenRun(() -> stopWatcher(watcher));
        return process;
    }

    private static void stopWatcher(Process watcher) {
        try (OutputStream pipe = watcher.getOutputStream()) {
            pipe.write('\n');
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
