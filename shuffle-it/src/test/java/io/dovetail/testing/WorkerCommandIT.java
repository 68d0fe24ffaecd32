package io.dovetail.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built {@code bin/dovetail}, as an operator meets it. */
class WorkerCommandIT {
    private static final Path HOME = Path.of(System.getProperty("dovetail.test.home"));

    @TempDir
    static Path directory;

    private static ProcessCluster cluster;
    private static WorkerProcess running;
    private static ProcessGroup others;

    @BeforeAll
    static void startWorker() throws IOException {
        cluster = ProcessCluster.in(directory.resolve("with some spaces"))
                .dovetailHome(Files.createSymbolicLink(directory.resolve("linked home"), HOME))
                .withoutFlink()
                .workers(1)
                .start();
        running = cluster.workers().get(0);
        others = new ProcessGroup(directory.resolve("others"));
    }

    @AfterAll
    static void stop() {
        cluster.close();
        others.close();
    }

    @Test
    void exitsWithZeroOnSigtermAndComesBackOnItsDirectoryAndPorts() {
        assertThat(running.terminate()).isZero();
        assertThat(running.log().lines())
                .allMatch(line -> line.matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.\\d{3}.* INFO .*"))
                .last()
                .asString()
                .endsWith("Stopped");
        running.restart();
        assertThat(running.http("GET", "/health")).contains("serving");
    }

    @Test
    void aDataPortInUse() {
        assertThat(error(directory.resolve("a"), running.port(), 0)).contains("--port", "" + running.port());
    }

    @Test
    void anHttpPortInUse() {
        assertThat(error(directory.resolve("b"), 0, running.httpPort()))
                .contains("--http-port", "" + running.httpPort());
    }

    @Test
    void aDirectoryThatCannotBeWritten() throws IOException {
        // Permissions would not stop root.
        Path belowAFile = Files.createFile(directory.resolve("file")).resolve("data");
        assertThat(error(belowAFile, 0, 0)).contains(belowAFile.toString());
    }

    @Test
    void aSecondWorkerOnOneDirectory() {
        assertThat(error(running.folder(), 0, 0))
                .contains(running.folder().toString())
                .containsIgnoringCase("another worker");
        assertThat(running.http("GET", "/health")).contains("serving");
    }

    @Test
    void tellsItsVersion() {
        ChildProcess version = dovetail("--version");
        assertThat(version.awaitExit()).isZero();
        assertThat(version.log()).matches("Dovetail \\d+\\.\\d+\\.\\d+\\S*\n");
    }

    /** Starts a worker that must fail, and returns the one line that it prints. */
    private static String error(Path dir, int port, int httpPort) {
        ChildProcess worker = dovetail("worker", "--dir", dir, "--port", port, "--http-port", httpPort);
        assertThat(worker.awaitExit()).isEqualTo(1);
        assertThat(worker.log()).hasLineCount(1).startsWith("dovetail: ");
        return worker.log();
    }

    private static ChildProcess dovetail(Object... arguments) {
        ProcessBuilder command =
                new ProcessBuilder(Stream.concat(Stream.of(HOME + "/bin/dovetail"), Stream.of(arguments))
                        .map(Object::toString)
                        .toList());
        command.environment().put("DOVETAIL_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
        return others.launch(new ChildProcess(others.logFile(others.nextName("dovetail")), run -> command, run -> {}));
    }
}
