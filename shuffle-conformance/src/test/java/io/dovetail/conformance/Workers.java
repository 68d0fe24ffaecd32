package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobID;
import org.apache.flink.util.FileUtils;

/**
 * Two workers that all tests of a JVM share. They run in a process of their own, so that the plugin jar is all of
 * Dovetail that Flink sees, and all that uses Flink's memory.
 */
final class Workers {
    private static Workers shared;

    private final Process host;
    private final BufferedReader replies;
    private final long[] ports;
    private final long httpPort;

    private Workers(int count) throws Exception {
        Path data = Files.createTempDirectory(Build.OUTPUT, "workers");
        List<String> command = new ArrayList<>(List.of(
                Build.JAVA,
                "-Xmx512m",
                "-XX:TieredStopAtLevel=1",
                "-Dio.netty.leakDetection.level=paranoid",
                "-cp",
                Build.DISTRIBUTION.resolve("lib") + File.separator + "*" + File.pathSeparator
                        + Build.locationOf(WorkerHost.class),
                WorkerHost.class.getName()));
        for (int i = 0; i < count; i++) {
            command.add(data.resolve("worker" + i).toString());
        }
        host = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.appendTo(
                        Build.OUTPUT.resolve("workers.log").toFile()))
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            kill();
            FileUtils.deleteDirectoryQuietly(data.toFile());
        }));
        replies = host.inputReader();
        long[] all = reply();
        httpPort = all[0];
        ports = Arrays.copyOfRange(all, 1, all.length);
    }

    static synchronized Workers shared() {
        if (shared == null) {
            try {
                shared = new Workers(2);
            } catch (Exception e) {
                throw new IllegalStateException("The workers did not start", e);
            }
        }
        return shared;
    }

    /** One more worker, for a test to kill. */
    static Workers extra() throws Exception {
        return new Workers(1);
    }

    void kill() {
        host.destroyForcibly().onExit().join();
    }

    int firstPort() {
        return (int) ports[0];
    }

    String addresses() {
        return Arrays.stream(ports).mapToObj(port -> "127.0.0.1:" + port).collect(Collectors.joining(","));
    }

    long bytesWritten() {
        return totals().bytesWritten();
    }

    void awaitEmpty() {
        await("empty workers")
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> {
                    Totals totals = totals();
                    assertThat(totals.partitions()).as("partitions").isZero();
                    assertThat(totals.storedBytes()).as("stored bytes").isZero();
                });
    }

    /** Closes the first worker without a word to its clients. */
    void close() {
        send(WorkerHost.CLOSE);
    }

    void startAgain() {
        send(WorkerHost.START);
    }

    /** Waits until the job's record has this state, and returns it. */
    JobRecord recordOf(JobID job, String state) {
        return recordOf(job, record -> record.state().equals(state));
    }

    JobRecord recordOf(JobID job, Predicate<JobRecord> condition) {
        URI uri = URI.create("http://127.0.0.1:" + httpPort + "/jobs/" + job);
        return await("the record of " + job)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .atMost(Duration.ofSeconds(30))
                .until(() -> JobRecord.fetch(uri), condition);
    }

    private Totals totals() {
        return send('?');
    }

    private synchronized Totals send(char command) {
        try {
            host.getOutputStream().write(command);
            host.getOutputStream().flush();
            long[] numbers = reply();
            return new Totals(numbers[0], numbers[1], numbers[2]);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private long[] reply() throws IOException {
        for (String line = replies.readLine(); line != null; line = replies.readLine()) {
            if (line.startsWith(WorkerHost.REPLY)) {
                return Arrays.stream(line.substring(WorkerHost.REPLY.length()).split(" "))
                        .mapToLong(Long::parseLong)
                        .toArray();
            }
        }
        throw new IOException("The workers have ended; see workers.log in " + Build.OUTPUT);
    }

    private record Totals(long bytesWritten, long storedBytes, long partitions) {}
}
