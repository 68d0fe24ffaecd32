package io.dovetail.testing.internal;

import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.testing.ChildProcess;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/**
 * What a {@link Soak} does to its cluster. Afterwards every process serves again. A brief fault passes well within
 * {@code dovetail.worker-wait}. A long one outlasts that and the 20 s after which silence is noticed, but not the
 * lease.
 */
enum Fault {
    JOBMANAGER_KILLED,
    TASKMANAGER_KILLED,
    ALL_OF_FLINK_KILLED,
    WORKER_RESTARTED,
    /** The worker restarts on its data directory after the wait. */
    WORKER_BACK_LATE,
    /** The worker restarts with an empty data directory. */
    WORKER_LOST,
    /** Every worker is dead at once, and restarts with an empty data directory. Only in the parts with a backup. */
    ALL_WORKERS_LOST,
    WORKER_PAUSED_BRIEFLY,
    WORKER_PAUSED_LONG,
    TASKMANAGER_PAUSED_BRIEFLY,
    TASKMANAGER_PAUSED_LONG,
    JOBMANAGER_PAUSED_BRIEFLY,
    JOBMANAGER_PAUSED_LONG,
    /** The JobManager is cut off from all workers, which tasks still reach. */
    JOBMANAGER_CUT_OFF_BRIEFLY,
    JOBMANAGER_CUT_OFF_LONG,
    /** The worker is cut off from all other processes. */
    WORKER_CUT_OFF_BRIEFLY,
    WORKER_CUT_OFF_LONG,
    DIRECTORY_MISSING_BRIEFLY,
    DIRECTORY_MISSING_LONG,
    /** The data directory is empty, as an unmounted mount point is. */
    DIRECTORY_EMPTY_BRIEFLY,
    DIRECTORY_EMPTY_LONG,
    DIRECTORY_IS_A_FILE_BRIEFLY,
    DIRECTORY_IS_A_FILE_LONG;

    /** Whether the JobManager dies or loses its leadership. */
    boolean takesTheJobManager() {
        return this == JOBMANAGER_KILLED || this == ALL_OF_FLINK_KILLED || this == JOBMANAGER_PAUSED_LONG;
    }

    /** Whether no finished task may run again, even with one replica. A restart can take longer than the wait. */
    boolean sparesFinishedTasks() {
        return isBrief()
                || this == JOBMANAGER_CUT_OFF_LONG
                || this == TASKMANAGER_KILLED
                || this == TASKMANAGER_PAUSED_LONG;
    }

    boolean isLong() {
        return name().endsWith("_LONG");
    }

    boolean isBrief() {
        return name().endsWith("_BRIEFLY");
    }

    /** Runs {@code meanwhile} at a random moment of the fault. */
    void inject(SoakCluster target, Random random, Runnable meanwhile) {
        Duration length = length(random);
        Runnable end = begin(target, random);
        Duration first = length.multipliedBy(random.nextInt(100)).dividedBy(100);
        Uninterruptibles.sleepUninterruptibly(first);
        meanwhile.run();
        Uninterruptibles.sleepUninterruptibly(length.minus(first));
        end.run();
    }

    private Duration length(Random random) {
        return switch (this) {
            case JOBMANAGER_KILLED,
                    TASKMANAGER_KILLED,
                    ALL_OF_FLINK_KILLED,
                    WORKER_RESTARTED,
                    WORKER_LOST,
                    ALL_WORKERS_LOST -> Duration.ZERO;
            case WORKER_BACK_LATE -> SoakCluster.WORKER_WAIT.plusSeconds(3);
            default -> Duration.ofMillis(isBrief() ? random.nextInt(2_000, 6_000) : random.nextInt(23_000, 30_000));
        };
    }

    /** Returns what ends the fault. */
    private Runnable begin(SoakCluster target, Random random) {
        ProcessCluster cluster = target.processes();
        int index = random.nextInt(cluster.workers().size());
        WorkerProcess worker = cluster.workers().get(index);
        ChildProcess taskManager =
                cluster.taskManagers().get(random.nextInt(cluster.taskManagers().size()));
        return switch (this) {
            case JOBMANAGER_KILLED -> kill(cluster.jobManager());
            case TASKMANAGER_KILLED -> kill(taskManager);
            case ALL_OF_FLINK_KILLED -> {
                cluster.jobManager().kill();
                cluster.taskManagers().forEach(ChildProcess::kill);
                yield () -> {
                    cluster.jobManager().restart();
                    cluster.taskManagers().forEach(ChildProcess::restart);
                };
            }
            case WORKER_RESTARTED, WORKER_BACK_LATE -> kill(worker);
            case WORKER_LOST -> {
                Runnable restart = kill(worker);
                ShuffleFiles.wipe(worker);
                yield restart;
            }
            case ALL_WORKERS_LOST -> {
                cluster.workers().forEach(ChildProcess::kill);
                cluster.workers().forEach(ShuffleFiles::wipe);
                yield () -> cluster.workers().forEach(ChildProcess::restart);
            }
            case WORKER_PAUSED_BRIEFLY, WORKER_PAUSED_LONG -> pause(worker);
            case TASKMANAGER_PAUSED_BRIEFLY, TASKMANAGER_PAUSED_LONG -> pause(taskManager);
            case JOBMANAGER_PAUSED_BRIEFLY, JOBMANAGER_PAUSED_LONG -> pause(cluster.jobManager());
            case JOBMANAGER_CUT_OFF_BRIEFLY, JOBMANAGER_CUT_OFF_LONG -> cut(target.linksOfJobManager(), random);
            case WORKER_CUT_OFF_BRIEFLY, WORKER_CUT_OFF_LONG -> cut(target.linksToWorker(index), random);
            case DIRECTORY_MISSING_BRIEFLY, DIRECTORY_MISSING_LONG -> hide(worker, HiddenDirectory.InItsPlace.NOTHING);
            case DIRECTORY_EMPTY_BRIEFLY, DIRECTORY_EMPTY_LONG ->
                hide(worker, HiddenDirectory.InItsPlace.EMPTY_DIRECTORY);
            case DIRECTORY_IS_A_FILE_BRIEFLY, DIRECTORY_IS_A_FILE_LONG -> hide(worker, HiddenDirectory.InItsPlace.FILE);
        };
    }

    private static Runnable kill(ChildProcess process) {
        process.kill();
        return process::restart;
    }

    private static Runnable pause(ChildProcess process) {
        process.freeze();
        return process::thaw;
    }

    private static Runnable cut(List<Relay> links, Random random) {
        links.forEach(random.nextBoolean() ? Relay::silence : Relay::refuse);
        return () -> links.forEach(Relay::restore);
    }

    private static Runnable hide(WorkerProcess worker, HiddenDirectory.InItsPlace left) {
        return HiddenDirectory.hide(worker.folder(), left)::restore;
    }
}
