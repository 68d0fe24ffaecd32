package io.dovetail.sim;

import java.util.List;
import java.util.Map;

/**
 * One seed's run. Each round starts a stage of a job, injects faults while that runs, and ends when the faults are
 * over, the stage is done and all replicas are restored.
 */
final class Scenario {

    private static final long LEASE_MILLIS = 2 * Clock.MINUTE;

    /** Long enough for the disks' probes and the master's reports to show that a fault is over. */
    private static final long SETTLE_MILLIS = 6 * Clock.SECOND;

    record Outcome(long fingerprint, Map<String, Integer> counts) {}

    private final SimCluster cluster;
    private final Clock clock;
    private final EventLog eventLog;
    private final int replicas;
    private final FailureOracle oracle;
    private final Workload workload;
    private final Drains drains;
    private int faultsUnderWay;
    private int failovers;

    private Scenario(long seed, boolean hasBucket) {
        cluster = new SimCluster(seed);
        cluster.leaseMillis = LEASE_MILLIS;
        clock = cluster.clock;
        eventLog = new EventLog(clock);
        replicas = clock.pick(List.of(1, 1, 2, 2, 2, 3));
        if (hasBucket) {
            cluster.addBucket();
            cluster.backsUp = clock.oneIn(2);
            cluster.diskLimitBytes = clock.pick(List.of(512L << 10, 1L << 20, Long.MAX_VALUE));
            eventLog.record(
                    cluster.backsUp ? "buckets with backups" : "buckets", "behind disks of " + cluster.diskLimitBytes);
        }
        for (int left = replicas + clock.between(0, 2); left > 0; left--) {
            if (!cluster.workers.isEmpty() && clock.oneIn(12)) {
                eventLog.record("twins", cluster.addTwinOf(clock.pick(cluster.workers), false));
            } else {
                cluster.addWorker(cluster.network.newHost(), clock.oneIn(4) ? 2 : 1);
            }
        }
        if (clock.oneIn(3)) {
            eventLog.record("name caches", "30 s");
            cluster.network.nameCacheMillis = 30 * Clock.SECOND;
        }
        for (int left = clock.between(1, 2); left > 0; left--) {
            cluster.addTaskManager(clock.pick(List.of(0L, 128L << 10, 16L << 20)));
        }
        cluster.startMaster(replicas);
        oracle = new FailureOracle(cluster, replicas);
        workload = new Workload(cluster, replicas, oracle, eventLog);
        drains = new Drains(cluster, eventLog, oracle);
        eventLog.record("seeds", replicas + " replicas on " + cluster.workers);
    }

    static Outcome run(long seed, boolean hasBucket) {
        Scenario scenario = new Scenario(seed, hasBucket);
        try {
            scenario.play();
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(
                    "Seed " + seed + " failed at " + scenario.clock.now() + " ms: " + e
                            + "\nReplay it with -Dsim.first=" + seed + " -Dsim.seeds=1"
                            + (hasBucket ? " in BucketSimulationTest\n" : "\n") + scenario.eventLog,
                    e);
        }
        return new Outcome(scenario.clock.fingerprint(), scenario.eventLog.counts);
    }

    private void play() {
        for (int left = clock.between(1, 3); left > 0; left--) {
            playRound();
            if (cluster.bucket != null && left > 1) {
                replaceAllWorkers();
            }
        }
        oracle.stop();
        if (cluster.bucket == null && clock.oneIn(40)) {
            eventLog.record("partitions larger than every disk", "the master must end the job");
            workload.writeTooMuch();
        }
        if (clock.oneIn(10)) {
            eventLog.record("abandoned jobs", "the lease must free the data");
        } else {
            releaseAll();
        }
        cluster.close();
    }

    private void replaceAllWorkers() {
        if (clock.oneIn(4)) {
            eventLog.record("services scaled to zero", cluster.workers);
            WorkerReplacement.scaleToZero(cluster, oracle, workload);
        } else if (clock.oneIn(4)) {
            eventLog.record("losses of every worker", cluster.workers);
            WorkerReplacement.replaceAll(cluster, oracle, workload);
        }
    }

    private void playRound() {

        if (clock.oneIn(60)) {
            eventLog.record("wide stages", "workers merge slices");
            workload.addWideStage();
        } else {
            workload.addStage();
        }
        boolean isStorm = clock.oneIn(6);
        int faults = isStorm ? clock.between(2, 6) : clock.between(1, Math.max(1, replicas - 1));
        for (int i = 0; i < faults; i++) {
            faultsUnderWay++;
            clock.after(drawMoment(isStorm), this::inject);
        }
        for (int left = cluster.bucket == null ? 0 : clock.between(0, isStorm ? 3 : 1); left > 0; left--) {
            faultsUnderWay++;
            clock.after(drawMoment(isStorm), this::injectIntoBucket);
        }
        for (int left = clock.oneIn(5) ? clock.between(1, 2) : 0; left > 0; left--) {
            faultsUnderWay++;
            clock.after(drawMoment(true), () -> {
                drains.startOne();
                faultsUnderWay--;
            });
        }
        if (clock.oneIn(4)) {
            faultsUnderWay++;
            clock.after(drawMoment(isStorm), () -> {
                workload.cancelSomething();
                faultsUnderWay--;
            });
        }
        if (clock.oneIn(8)) {
            clock.after(drawMoment(isStorm), this::pauseTaskManager);
        }
        if (clock.oneIn(6)) {
            clock.run(drawMoment(true));
            boolean dies = clock.oneIn(2);
            eventLog.record("failovers", dies ? "the master dies" : "the master is fenced");
            failovers++;
            oracle.onFailover();
            workload.failOver(dies);
        }
        clock.await("the faults to end", (cluster.bucket == null ? 3 : 5) * Clock.MINUTE, () -> faultsUnderWay == 0);
        clock.await("the drains to end", 5 * Clock.MINUTE, drains::areOver);
        clock.run(SETTLE_MILLIS);
        clock.await("the stage to end with all its replicas", 5 * Clock.MINUTE, this::isWhole);
        eventLog.record("rounds", "done");
    }

    /** Most stages take some tens of milliseconds, and the reactions to a fault some tens of seconds. */
    private long drawMoment(boolean mayBeLate) {
        return clock.between(0, clock.pick(List.of(30, 80, 200, mayBeLate ? 30_000 : 500)));
    }

    private void inject() {
        Fault fault = clock.pick(List.of(Fault.values()));
        SimWorker worker = clock.pick(cluster.workers);
        long millis = fault.drawMillis(clock);
        eventLog.record(fault.name(), worker + " for " + millis + " ms");
        oracle.onFault(fault, worker);
        Runnable heal = fault.inject(cluster, worker);
        oracle.sample();
        clock.after(millis, () -> {
            oracle.sample();
            heal.run();
            oracle.sample();

            faultsUnderWay--;
        });
    }

    private void injectIntoBucket() {
        BucketFault fault = clock.pick(List.of(BucketFault.values()));
        long millis = fault.drawMillis(clock);
        eventLog.record(fault.name(), "for " + millis + " ms");
        oracle.sample();
        fault.inject(cluster);
        oracle.sample();
        clock.after(millis, () -> {
            oracle.sample();
            cluster.bucket.heal();
            faultsUnderWay--;
        });
    }

    private void pauseTaskManager() {
        SimProcess process = cluster.anyTaskManager();
        int millis = clock.between(0, 5 * Clock.SECOND);
        eventLog.record("paused TaskManagers", millis + " ms");
        process.freeze();
        clock.after(millis, process::thaw);
    }

    private boolean isWhole() {
        return workload.isDone() && workload.finishedOutputs().stream().allMatch(this::needsNoReplica);
    }

    /** A partition that is gone is made again only for a reader. */
    private boolean needsNoReplica(Output output) {
        int stored = cluster.holders(output).size();
        if (cluster.bucket != null && (cluster.bucket.has(output) || oracle.isDamagedInBucket(output))) {
            return true;
        }
        return stored == 0 ? oracle.justifiesLoss(output) : stored >= replicas && !cluster.backsUp;
    }

    private void releaseAll() {
        workload.finishedOutputs().forEach(workload.master()::release);
        // A master that dies takes its last releases with it, and its successor's snapshot omits an emptied epoch.
        if (failovers < 2) {
            clock.await(
                    "releases to free the disks",
                    30 * Clock.SECOND,
                    () -> cluster.workers.stream().allMatch(SimWorker::holdsNoData));
        }
        // A marker whose PUT took effect late, or that is damaged, goes only with the job.
        if (cluster.bucket != null
                && failovers < 2
                && cluster.bucket.damaged.isEmpty()
                && !eventLog.counts.containsKey(BucketFault.LOST_ANSWERS.name())) {
            clock.await("releases to free the bucket", 30 * Clock.SECOND, () -> !cluster.bucket.hasMarkers());
        }
        workload.master().job.end();
        clock.run(Clock.SECOND);
    }
}
