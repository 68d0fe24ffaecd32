package io.dovetail.testing;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Moves the wall clock of other processes, and not their monotonic clock. Needs Debian's package libfaketime. */
public final class FakeWallClock {
    private final Path file;
    private final List<String> entry;

    public FakeWallClock(Path file) throws IOException {
        this.file = file;
        try (Stream<Path> libraries = Files.list(Path.of("/usr/lib"))) {
            Path library = libraries
                    .map(directory -> directory.resolve("faketime/libfaketimeMT.so.1"))
                    .filter(Files::exists)
                    .findAny()
                    .orElseThrow(() -> new IOException("Install the package libfaketime."));
            entry = List.of(
                    "env",
                    "LD_PRELOAD=" + library,
                    "FAKETIME_TIMESTAMP_FILE=" + file,
                    "FAKETIME_CACHE_DURATION=1",
                    "FAKETIME_DONT_FAKE_MONOTONIC=1",
                    // Otherwise the JVM's timed waits return at once.
                    "FAKETIME_FORCE_MONOTONIC_FIX=0");
        }
        setAhead(Duration.ZERO);
    }

    /** Sets the difference from the true time. Processes see it within two seconds. */
    public void setAhead(Duration offset) throws IOException {
        String text = (offset.isNegative() ? "" : "+") + offset.toSeconds();
        Files.move(Files.writeString(Path.of(file + ".next"), text), file, ATOMIC_MOVE);
    }

    public ProcessBuilder on(ProcessBuilder command) {
        command.command().addAll(0, entry);
        return command;
    }

    public Launcher on(Launcher launcher) {
        return launcher.wrappedIn(entry.toArray(String[]::new));
    }

    public ProcessCluster.Builder onJobManager(ProcessCluster.Builder cluster) {
        return cluster.hosts(
                name -> name.equals(FlinkLauncher.JOB_MANAGER) ? new Host(Loopback.HOST, entry) : Host.LOOPBACK);
    }
}
