package io.dovetail.benchmark;

import io.dovetail.testing.ProcessCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts clusters of two one-slot TaskManagers. The two that most workloads need stay up, and so stay warm. */
final class Contenders implements AutoCloseable {
    private final Path scratch;
    private @Nullable Contender flink;
    private @Nullable Contender dovetail;

    Contenders(Path scratch) {
        this.scratch = scratch;
    }

    Contender flink() throws IOException {
        if (flink == null) {
            flink = start("flink", ProcessCluster.Builder::withoutDovetail);
        }
        return flink;
    }

    /** One worker and default settings. */
    Contender dovetail() throws IOException {
        if (dovetail == null) {
            dovetail = start("dovetail", plan -> plan);
        }
        return dovetail;
    }

    /** The caller closes it. */
    Contender start(String name, UnaryOperator<ProcessCluster.Builder> changes) throws IOException {
        Path folder = Files.createTempDirectory(scratch, name);
        ProcessCluster.Builder plan = ProcessCluster.in(folder)
                .fullSpeed()
                .workers(1)
                .set("restart-strategy.type", "none")
                .set("heartbeat.interval", 10_000)
                .set("heartbeat.timeout", 120_000);
        return new Contender(name, folder, changes.apply(plan).start());
    }

    void stopAll() {
        Stream.of(flink, dovetail).filter(Objects::nonNull).forEach(Contender::close);
        flink = null;
        dovetail = null;
    }

    @Override
    public void close() {
        stopAll();
    }
}
