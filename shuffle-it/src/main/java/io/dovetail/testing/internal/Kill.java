package io.dovetail.testing.internal;

import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.testing.ChildProcess;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import java.util.List;
import java.util.Random;

/** What a {@link Soak} does to its cluster. Afterwards every process serves again. */
enum Kill {
    JOBMANAGER,
    TASKMANAGER,
    ALL_OF_FLINK,
    WORKER_RESTARTED,
    /** Comes back on its folder after the master has given it up. */
    WORKER_BACK_LATE,
    /** Comes back with an empty folder. */
    WORKER_LOST;

    boolean takesTheJobManager() {
        return this == JOBMANAGER || this == ALL_OF_FLINK;
    }

    void strike(ProcessCluster cluster, Random random) {
        WorkerProcess worker = anyOf(cluster.workers(), random);
        switch (this) {
            case JOBMANAGER -> cluster.jobManager().restart();
            case TASKMANAGER -> anyOf(cluster.taskManagers(), random).restart();
            case ALL_OF_FLINK -> {
                cluster.jobManager().kill();
                cluster.taskManagers().forEach(ChildProcess::kill);
                cluster.jobManager().restart();
                cluster.taskManagers().forEach(ChildProcess::restart);
            }
            case WORKER_RESTARTED -> worker.restart();
            case WORKER_BACK_LATE -> {
                worker.kill();
                Uninterruptibles.sleepUninterruptibly(Soak.WORKER_WAIT.plusSeconds(3));
                worker.restart();
            }
            case WORKER_LOST -> {
                worker.kill();
                ShuffleFiles.wipe(worker);
                worker.restart();
            }
        }
    }

    private static <T> T anyOf(List<T> processes, Random random) {
        return processes.get(random.nextInt(processes.size()));
    }
}
