package io.dovetail.testing;

import io.dovetail.api.WorkerAddress;
import io.dovetail.worker.config.WorkerConfig;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A worker that runs through {@code bin/dovetail}. */
public final class WorkerProcess extends ChildProcess {
    private final Path folder;
    private final String host;
    private final int port;
    private final int httpPort;

    private WorkerProcess(Path logFile, ProcessBuilder command, Path folder, String host, int port, int httpPort) {
        super(logFile, run -> command, run -> checkServes(command, host, httpPort));
        this.host = host;
        this.folder = folder;
        this.port = port;
        this.httpPort = httpPort;
    }

    private static void checkServes(ProcessBuilder command, String host, int httpPort) throws IOException {
        if (command.command().contains("--tls.cert")) {
            // This port is the last to open, and the harness knows neither the CA nor the certificate's name.
            Loopback.connect(host, httpPort);
        } else {
            Loopback.request("GET", host, httpPort, "/health");
        }
    }

    static WorkerProcess create(
            ProcessGroup group,
            Path dovetailHome,
            List<String> flags,
            List<String> jvmFlags,
            @Nullable Minio objectStore) {
        String name = group.nextName("worker");
        Path folder = group.folder().resolve(name);
        Host host = group.hostOf(name);
        int port = host.port(WorkerAddress.DEFAULT_PORT);
        int httpPort = host.port(WorkerConfig.DEFAULT_HTTP_PORT);
        List<String> words = new ArrayList<>();
        words.addAll(List.of(dovetailHome.resolve("bin/dovetail").toString(), "worker", "--dir", folder.toString()));
        words.addAll(List.of("--bind", host.address(), "--port", "" + port, "--http-port", "" + httpPort));
        words.addAll(flags);
        if (objectStore != null) {
            words.addAll(objectStore.workerFlags(ProcessCluster.PREFIX));
        }
        ProcessBuilder command = new ProcessBuilder(host.command(words));
        if (objectStore != null) {
            objectStore.configure(command.environment());
        }
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        command.environment().put("DOVETAIL_JAVA_OPTS", String.join(" ", jvmFlags));
        return new WorkerProcess(group.logFile(name), command, folder, host.address(), port, httpPort);
    }

    /** Returns the address of the data port, as {@code dovetail.workers} takes it. */
    public String address() {
        return host + ":" + port;
    }

    public int port() {
        return port;
    }

    public int httpPort() {
        return httpPort;
    }

    public Path folder() {
        return folder;
    }

    /** Returns the length of all files in the worker's directory. */
    public long bytesOnDisk() {
        return bytesIn(folder.toFile());
    }

    /** Sends a request without a body to the HTTP port, and returns the answer. Throws on an error status. */
    public String http(String method, String path) {
        try {
            return Loopback.request(method, host, httpPort, path);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    // Unlike Files.walk, File takes what is deleted meanwhile as empty.
    private static long bytesIn(File file) {
        File[] children = file.listFiles();
        return children == null
                ? file.length()
                : Arrays.stream(children).mapToLong(WorkerProcess::bytesIn).sum();
    }
}
