package io.dovetail.sim;

import java.util.List;

/** Plays an operator who takes all workers away between two stages, and starts new ones with empty disks. */
final class WorkerReplacement {
    private WorkerReplacement() {}

    /** Drains all workers at once, so that their data can go only to the bucket. */
    static void scaleToZero(SimCluster cluster, FailureOracle oracle, Workload workload) {
        Clock clock = cluster.clock;
        cluster.workers.forEach(SimWorker::drain);
        clock.await(
                "all workers to drain into the bucket",
                2 * Clock.MINUTE,
                () -> cluster.workers.stream().noneMatch(SimWorker::isUp));
        replaceAll(cluster, oracle, workload);
    }

    static void replaceAll(SimCluster cluster, FailureOracle oracle, Workload workload) {
        Clock clock = cluster.clock;
        oracle.sample();
        List<SimWorker> old = List.copyOf(cluster.workers);
        for (SimWorker worker : old) {
            if (clock.oneIn(2)) {
                worker.kill();
            } else {
                worker.vanish();
            }
        }
        oracle.sample();
        old.forEach(cluster::retire);
        // With no worker running, time does not count against the lease. A job that needs to write would end.
        long until = clock.now() + clock.pick(List.of(0L, 10 * Clock.SECOND, 5 * Clock.MINUTE));
        while (clock.now() < until && workload.isDone()) {
            clock.run(Clock.SECOND);
        }
        old.forEach(worker -> cluster.addWorker());
        clock.run(clock.between(0, 20 * Clock.SECOND));
    }
}
