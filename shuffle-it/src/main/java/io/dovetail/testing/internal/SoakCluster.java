package io.dovetail.testing.internal;

import static java.util.stream.Collectors.joining;

import io.dovetail.testing.Minio;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SoakPlan.Part;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The processes of a {@link Soak}, with two relays before each worker: the one in {@code dovetail.workers}, which the
 * JobManager uses, and the one that the worker advertises to tasks and other workers.
 */
final class SoakCluster implements AutoCloseable {
    static final Duration WORKER_WAIT = Duration.ofSeconds(10);
    static final Duration LEASE = Duration.ofSeconds(60);

    private static final int WORKERS = 3;
    private static final String[] LIGHT_JVM = {"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"};

    private final List<Relay> listed =
            Stream.generate(Relay::new).limit(WORKERS).toList();
    private final List<Relay> advertised =
            Stream.generate(Relay::new).limit(WORKERS).toList();
    private final ProcessCluster processes;
    private final @Nullable Minio minio;

    /** Completes the plan, and starts it. After a failure the processes end with this JVM. */
    SoakCluster(ProcessCluster.Builder plan, Part part, Path folder) {
        plan.workers(0)
                .taskManagers(2, 1)
                .fullSpeed()
                .flinkJvmFlags(LIGHT_JVM)
                .workerJvmFlags(LIGHT_JVM)
                .set("dovetail.workers", listed.stream().map(Relay::address).collect(joining(",")))
                .set("dovetail.replicas", part.replicas)
                .set("dovetail.worker-wait", WORKER_WAIT.toSeconds() + " s")
                .set("dovetail.lease", LEASE.toSeconds() + " s")
                // A job meets up to three faults, and a long one can fail its tasks many times.
                .set("restart-strategy.fixed-delay.attempts", 100)
                .set("rest.retry.max-attempts", 1000)
                .set("rest.retry.delay", "1 s");
        if (!part.isJoin) {
            plan.highAvailability()
                    .set("execution.batch.job-recovery.enabled", true)
                    .set("execution.batch.job-recovery.snapshot.min-pause", "1 ms")
                    // So that a busy machine does not cost the JobManager its leadership as well.
                    .set("high-availability.zookeeper.client.session-timeout", "15 s");
        }
        minio = part.hasBackup() ? Minio.start(folder.resolve("minio")) : null;
        if (minio != null) {
            plan.objectStore(minio).workerFlags("--disk-limit", "32MB").set("dovetail.backup", true);
        }
        processes = plan.start();
        for (int i = 0; i < WORKERS; i++) {
            WorkerProcess worker =
                    processes.addWorker("--advertise", advertised.get(i).address());
            linksToWorker(i).forEach(link -> link.leadTo(worker.port()));
        }
    }

    ProcessCluster processes() {
        return processes;
    }

    SoakBucket bucket() {
        return new SoakBucket(Objects.requireNonNull(minio, "This part has no object store"));
    }

    List<Relay> linksOfJobManager() {
        return listed;
    }

    List<Relay> linksToWorker(int index) {
        return List.of(listed.get(index), advertised.get(index));
    }

    @Override
    public void close() {
        listed.forEach(Relay::close);
        advertised.forEach(Relay::close);
        try (minio) {
            processes.close();
        }
    }
}
