package io.dovetail.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Owns the processes of one cluster, and the directory for their files and logs. */
final class ProcessGroup implements AutoCloseable {
    private final Path folder;
    private final Function<String, Host> hosts;
    private final List<ChildProcess> processes = new ArrayList<>();
    private final Map<String, Integer> counts = new HashMap<>();
    private boolean closed;

    ProcessGroup(Path folder) {
        this(folder, name -> Host.LOOPBACK);
    }

    ProcessGroup(Path folder, Function<String, Host> hosts) {
        this.hosts = hosts;
        this.folder = folder.toAbsolutePath();
        // OrphanGuard would kill them too, but only after this JVM has gone, when the directory may already be in
        // deletion.
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    Path folder() {
        return folder;
    }

    Host hostOf(String process) {
        return hosts.apply(process);
    }

    Path subfolder(String name) {
        try {
            return Files.createDirectories(folder.resolve(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Path write(String subfolder, String name, String text) {
        try {
            return Files.writeString(subfolder(subfolder).resolve(name), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Path logFile(String name) {
        return subfolder("logs").resolve(name + ".log");
    }

    synchronized String nextName(String kind) {
        return kind + "-" + (counts.merge(kind, 1, Integer::sum) - 1);
    }

    /** Starts a process, without waiting until it serves. */
    synchronized <P extends ChildProcess> P launch(P process) {
        if (closed) {
            throw new IllegalStateException("The cluster is closed");
        }
        process.launch();
        processes.add(process);
        return process;
    }

    /** Kills every process, the last one first, and fails if one of them has reported a leaked buffer. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        for (int i = processes.size() - 1; i >= 0; i--) {
            processes.get(i).retire();
        }
        for (ChildProcess process : processes) {
            // Leaks in Flink's own copy of Netty are not Dovetail's.
            if (process.log().lines().anyMatch(line -> line.contains("LEAK:") && !line.contains("flink.shaded"))) {
                throw new AssertionError("Netty reported a LEAK in " + process);
            }
        }
    }
}
