package io.dovetail.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** Runs the built {@code bin/dovetail} with the words, variables and working directory that a test gives it. */
public final class Launcher implements AutoCloseable {
    public static final Path HOME =
            Path.of(System.getProperty("dovetail.test.home")).normalize();

    private static final int PATIENCE_SECONDS = 60;

    private final Path workingDirectory;
    private final Path logs;
    private final Map<String, String> variables = new HashMap<>();
    private final List<Run> runs = new CopyOnWriteArrayList<>();
    private List<String> wrapper = List.of();

    /** Makes the working directory and a directory for the output below {@code scratch}. */
    public Launcher(Path scratch) throws IOException {
        workingDirectory = Files.createDirectories(scratch.resolve("cwd"));
        logs = Files.createDirectories(scratch.resolve("logs"));
    }

    public static int freePort() {
        return Loopback.freePort();
    }

    public Path workingDirectory() {
        return workingDirectory;
    }

    /** Sets a variable for the runs that start from now on. */
    public Launcher variable(String name, String value) {
        variables.put(name, value);
        return this;
    }

    /** Puts a command such as {@code unshare} before the launcher. It must replace itself with the launcher. */
    public Launcher wrappedIn(String... words) {
        wrapper = List.of(words);
        return this;
    }

    /** Runs a command to its end. */
    public Run run(String... words) {
        Run run = start(List.of(words), 0, 0);
        run.awaitExit();
        return run;
    }

    /** Starts a worker on free loopback ports, and returns once it listens. */
    public Run worker(String... flags) {
        return workerBoundTo(Loopback.HOST, flags);
    }

    /** Takes a loopback address, or a name that the worker resolves to 127.0.0.1. */
    public Run workerBoundTo(String name, String... flags) {
        Run run = startWorker(name, flags);
        assertThat(run.isAlive()).as("the worker exited: %s", run.output()).isTrue();
        return run;
    }

    /** Starts a worker that must refuse to run, and returns what it printed. */
    public String refusal(String... flags) {
        Run run = startWorker(Loopback.HOST, flags);
        assertThat(run.isAlive()).as("the worker runs: %s", run.output()).isFalse();
        assertThat(run.awaitExit()).as(run.output()).isNotZero();
        assertThat(run.output()).doesNotContain("\tat ");
        return run.output();
    }

    /** Returns the run that started last, for which another thread may still be waiting. */
    public Run last() {
        return runs.get(runs.size() - 1);
    }

    private Run startWorker(String bind, String... flags) {
        int port = freePort();
        int httpPort = freePort();
        List<String> words = new ArrayList<>(List.of("worker", "--bind", bind));
        words.addAll(List.of("--port", "" + port, "--http-port", "" + httpPort));
        words.addAll(List.of(flags));
        Run run = start(words, port, httpPort);
        await().atMost(Duration.ofSeconds(PATIENCE_SECONDS))
                .pollInterval(Duration.ofMillis(20))
                .until(() -> !run.isAlive() || run.listens(bind));
        return run;
    }

    private Run start(List<String> words, int port, int httpPort) {
        ProcessBuilder command = new ProcessBuilder(new ArrayList<>(wrapper));
        command.command().add(HOME.resolve("bin/dovetail").toString());
        command.command().addAll(words);
        command.environment().keySet().removeIf(name -> name.startsWith("DOVETAIL_"));
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        // These runs are too short for the optimizing compiler to pay.
        command.environment().put("DOVETAIL_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
        command.environment().putAll(variables);
        try {
            Path log = Files.createTempFile(logs, runs.size() + "-", ".log");
            command.directory(workingDirectory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile());
            Run run = new Run(OrphanGuard.start(command), log, port, httpPort);
            runs.add(run);
            return run;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        runs.forEach(Run::kill);
    }

    /** One process. The ports are 0 unless it is a worker. */
    public record Run(Process process, Path log, int port, int httpPort) {
        public boolean isAlive() {
            return process.isAlive();
        }

        /** Returns what the process has printed on either stream. */
        public String output() {
            try {
                return new String(Files.readAllBytes(log), UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        public int awaitExit() {
            return process.onExit().orTimeout(PATIENCE_SECONDS, SECONDS).join().exitValue();
        }

        public int terminate() {
            process.destroy();
            return awaitExit();
        }

        public void kill() {
            process.destroyForcibly();
            awaitExit();
        }

        public String address() {
            return Loopback.HOST + ":" + port;
        }

        public String url() {
            return "http://" + Loopback.HOST + ":" + httpPort;
        }

        /** Asks a worker without keys and TLS. Throws on an error status. */
        public JsonNode get(String path) throws IOException {
            return new ObjectMapper().readTree(text(path));
        }

        public String text(String path) throws IOException {
            return Loopback.request("GET", Loopback.HOST, httpPort, path);
        }

        public void post(String path) throws IOException {
            Loopback.request("POST", Loopback.HOST, httpPort, path);
        }

        private boolean listens(String bind) {
            try {
                // This port is the last to open.
                Loopback.connect(InetAddresses.isInetAddress(bind) ? bind : Loopback.HOST, httpPort);
                return true;
            } catch (IOException notYet) {
                return false;
            }
        }
    }
}
