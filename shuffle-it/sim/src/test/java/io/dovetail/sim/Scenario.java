package io.dovetail.sim;

import java.util.List;
import java.util.Map;

/**
 * One seed's run. Each round starts a stage of a job, strikes while that runs, and ends when the faults are over, the
 * stage is done and all copies are restored.
 */
final class Scenario {

    private static final long LEASE_MILLIS = 2 * Clock.MINUTE;

    /** Long enough for the disks' probes and the master's reports to show that a fault is over. */
    private static final long SETTLE_MILLIS = 6 * Clock.SECOND;

    record Outcome(long fingerprint, Map<String, Integer> counts) {}

    private final SimCluster cluster;
    private final Clock clock;
    private final Story story;
    private final int replicas;
    private final Excuses excuses;
    private final Workload workload;
    private final Drains drains;
    private int faultsUnderWay;
    private int failovers;

    private Scenario(long seed) {
        cluster = new SimCluster(seed);
        cluster.leaseMillis = LEASE_MILLIS;
        clock = cluster.clock;
        story = new Story(clock);
        replicas = clock.pick(List.of(1, 1, 2, 2, 2, 3));
        for (int left = replicas + clock.between(0, 2); left > 0; left--) {
            if (!cluster.workers.isEmpty() && clock.oneIn(12)) {
                story.tell("twins", cluster.addTwinOf(clock.pick(cluster.workers), false));
            } else {
                cluster.addWorker(cluster.network.newHost(), clock.oneIn(4) ? 2 : 1);
            }
        }
        if (clock.oneIn(3)) {
            story.tell("name caches", "30 s");
            cluster.network.nameCacheMillis = 30 * Clock.SECOND;
        }
        for (int left = clock.between(1, 2); left > 0; left--) {
            cluster.addTaskManager(clock.pick(List.of(0L, 128L << 10, 16L << 20)));
        }
        cluster.startMaster(replicas);
        excuses = new Excuses(cluster, replicas);
        workload = new Workload(cluster, replicas, excuses, story);
        drains = new Drains(cluster, story, excuses);
        story.tell("seeds", replicas + " copies on " + cluster.workers);
    }

    static Outcome run(long seed) {
        Scenario scenario = new Scenario(seed);
        try {
            scenario.play();
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(
                    "Seed " + seed + " failed at " + scenario.clock.now() + " ms: " + e
                            + "\nReplay it with -Dsim.first=" + seed + " -Dsim.seeds=1\n" + scenario.story,
                    e);
        }
        return new Outcome(scenario.clock.fingerprint(), scenario.story.counts);
    }

    private void play() {
        for (int left = clock.between(1, 3); left > 0; left--) {
            playRound();
        }
        excuses.stop();
        if (clock.oneIn(40)) {
            story.tell("partitions larger than every disk", "the master must end the job");
            workload.writeTooMuch();
        }
        if (clock.oneIn(10)) {
            story.tell("abandoned jobs", "the lease must free the data");
        } else {
            releaseAll();
        }
        cluster.close();
    }

    private void playRound() {

        if (clock.oneIn(60)) {
            story.tell("wide stages", "workers merge slices");
            workload.addWideStage();
        } else {
            workload.addStage();
        }
        boolean isStorm = clock.oneIn(6);
        int faults = isStorm ? clock.between(2, 6) : clock.between(1, Math.max(1, replicas - 1));
        for (int i = 0; i < faults; i++) {
            faultsUnderWay++;
            clock.after(drawMoment(isStorm), this::strike);
        }
        for (int left = clock.oneIn(5) ? clock.between(1, 2) : 0; left > 0; left--) {
            faultsUnderWay++;
            clock.after(drawMoment(true), () -> {
                drains.startOne();
                faultsUnderWay--;
            });
        }
        if (clock.oneIn(4)) {
            clock.after(drawMoment(isStorm), workload::cancelSomething);
        }
        if (clock.oneIn(8)) {
            clock.after(drawMoment(isStorm), this::pauseTaskManager);
        }
        if (clock.oneIn(6)) {
            clock.run(drawMoment(true));
            boolean dies = clock.oneIn(2);
            story.tell("failovers", dies ? "the master dies" : "the master is deposed");
            failovers++;
            excuses.onFailover();
            workload.failOver(dies);
        }
        clock.await("the faults to end", 3 * Clock.MINUTE, () -> faultsUnderWay == 0);
        clock.await("the drains to end", 5 * Clock.MINUTE, drains::areOver);
        clock.run(SETTLE_MILLIS);
        clock.await("the stage to end with all its copies", 5 * Clock.MINUTE, this::isWhole);
        story.tell("rounds", "done");
    }

    /** Most stages take some tens of milliseconds, and the reactions to a fault some tens of seconds. */
    private long drawMoment(boolean mayBeLate) {
        return clock.between(0, clock.pick(List.of(30, 80, 200, mayBeLate ? 30_000 : 500)));
    }

    private void strike() {
        Fault fault = clock.pick(List.of(Fault.values()));
        SimWorker worker = clock.pick(cluster.workers);
        long millis = fault.drawMillis(clock);
        story.tell(fault.name(), worker + " for " + millis + " ms");
        excuses.onFault(fault, worker);
        Runnable heal = fault.strike(cluster, worker);
        excuses.sample();
        clock.after(millis, () -> {
            excuses.sample();
            heal.run();
            excuses.sample();

            faultsUnderWay--;
        });
    }

    private void pauseTaskManager() {
        SimProcess process = cluster.anyTaskManager();
        int millis = clock.between(0, 5 * Clock.SECOND);
        story.tell("paused TaskManagers", millis + " ms");
        process.freeze();
        clock.after(millis, process::thaw);
    }

    private boolean isWhole() {
        return workload.isDone() && workload.finishedOutputs().stream().allMatch(this::needsNoCopy);
    }

    /** A partition that is gone is made again only for a reader. */
    private boolean needsNoCopy(Output output) {
        int copies = cluster.holders(output).size();
        return copies >= replicas || (copies == 0 && excuses.coverLoss(output));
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
        workload.master().job.end();
        clock.run(Clock.SECOND);
    }
}
