package io.dovetail.sim;

import java.nio.file.Path;
import java.util.List;

/**
 * The faults of a worker or of the network to it, with their lengths in seconds. {@link FailureOracle} judges what that
 * may cost.
 */
enum Fault {
    RESET(0, 0),
    DROPPED_CONNECTIONS(22, 22),
    SLOW_NETWORK(1, 5),
    FLIP_ON_THE_WIRE(3, 3),
    SHORT_BLACK_HOLE(1, 24),
    LONG_BLACK_HOLE(25, 70),
    SHORT_FREEZE(1, 24),
    LONG_FREEZE(25, 70),
    RESTART(0, 20),
    RESTART_ELSEWHERE(0, 20),
    ANNOUNCED_RESTART(15, 85),
    CRASH_IN_MID_WRITE(1, 10),
    LATE_RESTART(25, 50),
    LOST_PROCESS(1, 40),
    LOST_MACHINE(22, 40),
    FULL_DISK(1, 15),
    FAILING_WRITES(1, 15),
    FAILING_READS(1, 24),
    LONG_FAILING_READS(25, 70),
    NO_MORE_FILES(1, 24),
    DIRECTORY_AWAY(1, 24),
    LONG_DIRECTORY_AWAY(25, 70),
    SLOW_DISK(1, 10),
    SHORT_DISK_STALL(1, 25),
    LONG_DISK_STALL(30, 70),
    FLIP_IN_A_FILE(0, 0),
    TRUNCATED_FILE(0, 0),
    BUSY(25, 70),
    MASTER_CUT_OFF(25, 70),
    MASTER_CUT_FROM_WORKER(25, 70),
    TASK_MANAGER_CUT_OFF(25, 110),
    TASK_MANAGER_CUT_FROM_WORKER(25, 110),
    OLD_SECRET(1, 110);

    /** Enough for a renewal of leases to need memory of its own. */
    private static final int JOBS_OF_A_BUSY_WORKER = 20;

    private final int minSeconds;
    private final int maxSeconds;

    Fault(int minSeconds, int maxSeconds) {
        this.minSeconds = minSeconds;
        this.maxSeconds = maxSeconds;
    }

    long drawMillis(Clock clock) {
        return clock.between(minSeconds * Clock.SECOND, maxSeconds * Clock.SECOND);
    }

    /** Returns the action that ends the fault. */
    Runnable inject(SimCluster cluster, SimWorker worker) {
        return switch (this) {
            case BUSY -> keepBusy(cluster, worker);
            case MASTER_CUT_OFF -> cutOff(cluster.latestMaster().process);
            case MASTER_CUT_FROM_WORKER -> cut(cluster.latestMaster().process, worker);
            case TASK_MANAGER_CUT_OFF -> cutOff(cluster.anyTaskManager());
            case TASK_MANAGER_CUT_FROM_WORKER -> cut(cluster.anyTaskManager(), worker);
            case OLD_SECRET -> revokeSecret(cluster, cluster.anyTaskManager());
            default -> strikeWorker(cluster, worker);
        };
    }

    private static Runnable keepBusy(SimCluster cluster, SimWorker worker) {
        cluster.latestMaster().addIdleJobs(JOBS_OF_A_BUSY_WORKER);
        PausedReaders readers = new PausedReaders(cluster, worker);
        worker.busyFaults++;
        return () -> {
            readers.stop();
            worker.busyFaults--;
        };
    }

    private static Runnable cutOff(SimProcess client) {
        client.isCutOff = true;
        return () -> client.isCutOff = false;
    }

    private static Runnable cut(SimProcess client, SimWorker worker) {
        SimProcess process = worker.process();
        client.cutFrom.add(process);
        return () -> client.cutFrom.remove(process);
    }

    private static Runnable revokeSecret(SimCluster cluster, SimProcess client) {
        client.hasOldSecret = true;
        cluster.network.socketsOf(client).forEach(SimSocket::reset);
        return () -> client.hasOldSecret = false;
    }

    private Runnable strikeWorker(SimCluster cluster, SimWorker worker) {
        Clock clock = cluster.clock;
        SimProcess process = worker.process();
        SimDisk disk = clock.pick(worker.disks);
        switch (this) {
            case RESET -> cluster.network.socketsOf(process).forEach(SimSocket::reset);
            case DROPPED_CONNECTIONS -> {
                cluster.network.socketsOf(process).forEach(SimSocket::goSilent);
                worker.silentUntil = clock.now() + maxSeconds * Clock.SECOND;
            }
            case SLOW_NETWORK -> process.extraLatencyMillis = clock.between(10, 1_000);
            case FLIP_ON_THE_WIRE -> process.bitsToFlip = 1;
            case SHORT_BLACK_HOLE, LONG_BLACK_HOLE -> process.isCutOff = true;
            case SHORT_FREEZE, LONG_FREEZE -> process.freeze();
            case RESTART, RESTART_ELSEWHERE, LATE_RESTART, LOST_PROCESS -> worker.kill();
            case ANNOUNCED_RESTART -> worker.terminate();
            case CRASH_IN_MID_WRITE -> disk.inMidWrite = worker::kill;
            case LOST_MACHINE -> {
                worker.vanish();
                worker.silentUntil = clock.now() + minSeconds * Clock.SECOND;
            }
            case FULL_DISK -> disk.freeBytes = 0;
            case FAILING_WRITES -> disk.failsWrites = true;
            case FAILING_READS, LONG_FAILING_READS -> disk.failsReads = true;
            case NO_MORE_FILES -> disk.opensNoFiles = true;
            case DIRECTORY_AWAY, LONG_DIRECTORY_AWAY -> disk.hide(clock.pick(List.of(SimDisk.StandIn.values())));
            case SLOW_DISK -> disk.extraLatencyMillis = clock.between(10, 1_000);
            case SHORT_DISK_STALL, LONG_DISK_STALL -> disk.isStalled = true;
            case FLIP_IN_A_FILE, TRUNCATED_FILE -> damage(clock, worker);
            default -> throw new AssertionError(this);
        }
        return () -> {
            process.extraLatencyMillis = 0;
            process.bitsToFlip = 0;
            process.isCutOff = false;
            process.thaw();
            disk.heal();
            if (!worker.isUp() && cluster.workers.contains(worker)) {
                bringBack(cluster, worker);
            }
        };
    }

    private void damage(Clock clock, SimWorker worker) {
        List<Path> files = worker.files(clock.pick(List.of(".data", ".data", ".index", "journal"))).stream()
                .filter(file -> SimDisk.size(file) > 0)
                .toList();
        if (files.isEmpty()) {
            return;
        }
        Path file = clock.pick(files);
        int position = clock.between(0, SimDisk.size(file) - 1);
        worker.damage.add(Damage.at(file, position, this == TRUNCATED_FILE));
        if (this == FLIP_IN_A_FILE) {
            SimDisk.flipBit(file, position, clock.between(0, 7));
        } else {
            SimDisk.truncate(file, position);
        }
        // Only a new process reads the journal, or an index that the old one has cached.
        if (!file.toString().endsWith(".data") && clock.oneIn(2)) {
            worker.kill();
        }
    }

    private void bringBack(SimCluster cluster, SimWorker worker) {
        switch (this) {
            case LOST_PROCESS, LOST_MACHINE -> {
                cluster.retire(worker);
                boolean sameAddress = cluster.clock.oneIn(3);
                cluster.addWorker(sameAddress ? worker.address() : cluster.network.newHost(), 1);
            }
            case RESTART_ELSEWHERE -> worker.startAtNewAddress();
            default -> worker.start();
        }
    }
}
