package io.dovetail.benchmark;

import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;

/** A worker process that tells its count of disk reads, one line for each line that it is sent. */
public final class CountedWorker implements AutoCloseable {
    private final Process process;
    private final BufferedReader answers;
    private final int port;

    /** With the launcher's memory limits. */
    CountedWorker(Path folder) throws IOException {
        process = Processes.java(
                        List.of("-Xmx256m", "-XX:MaxDirectMemorySize=256m"),
                        CountedWorker.class,
                        folder.resolve("worker").toString())
                .redirectError(folder.resolve("worker.log").toFile())
                .start();
        answers = process.inputReader(StandardCharsets.UTF_8);
        port = (int) answer();
    }

    public static void main(String[] arguments) throws Exception {
        WorkerConfig config = WorkerConfig.onFreePorts(Path.of(arguments[0]));
        try (Worker worker = Worker.start(config)) {
            System.out.println(worker.port());
            while (System.in.read() >= 0) {
                System.out.println(worker.stats().diskReads());
            }
        }
    }

    int port() {
        return port;
    }

    long pid() {
        return process.pid();
    }

    long diskReads() throws IOException {
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
        return answer();
    }

    private long answer() throws IOException {
        String line = answers.readLine();
        if (line == null) {
            throw new IOException("The worker has ended; see worker.log");
        }
        return Long.parseLong(line);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
