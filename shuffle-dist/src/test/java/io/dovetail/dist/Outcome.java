package io.dovetail.dist;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;

/** How a command ended, and what it printed on either stream. */
record Outcome(long pid, int status, List<String> lines) {
    static Outcome of(ProcessBuilder command) throws IOException, InterruptedException {
        Process process = command.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Outcome(process.pid(), process.waitFor(), output.lines().toList());
    }
}
