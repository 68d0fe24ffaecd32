package io.dovetail.sim;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Sets;
import com.google.common.collect.Table;
import io.dovetail.api.wire.WorkerState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Decides, for one partition or task at a time, whether the injected faults justify its failure. It goes by what really
 * happened to the workers, which it samples, and never by what the product concluded.
 */
final class FailureOracle {
    private static final long SAMPLE_MILLIS = 250;

    /**
     * A worker is usable only this long after its return, so an outage that is this much shorter than the wait can
     * still cause a loss.
     */
    private static final long RECONNECT_MILLIS = 3_000;

    /** A decision that was right when it was taken may show this much later. */
    private static final long REACTION_MILLIS = 10_000;

    /** The time from the reports on which a master marks a partition as lost until the scheduler is told. */
    private static final long DECISION_MILLIS = 1_000;

    /** By then every master and task can know of a new worker, name caches aside. */
    private static final long DISCOVERY_MILLIS = 15_000;

    private static final long WAIT_MILLIS = SimCluster.WAIT_MILLIS - RECONNECT_MILLIS;

    /** What has happened to a worker. */
    private static final class History {
        /** For each disk, when neither the master nor every task could get at it. */
        final Map<SimDisk, Outages> away = new HashMap<>();

        /** When a recovering master could not get at it. No task runs then. */
        final Map<SimDisk, Outages> awayFromMaster = new HashMap<>();

        final Outages announced = new Outages();

        /** When it announced a restart before the master had found it. */
        final Outages announcedUnheard = new Outages();

        final Outages takingNoWrites = new Outages();
        final Outages losingOpenWrites = new Outages();
        final Outages troubled = new Outages();

        /** When something kept the master from talking to it, and when the master took it for unreachable. */
        final Outages outOfTouch = new Outages();

        final Outages takenForAbsent = new Outages();

        /** When it was new or draining, so that no writer could rely on it. */
        final Outages notInService = new Outages();

        boolean hasDrained;

        long addedAt = Long.MIN_VALUE;
    }

    private final SimCluster cluster;
    private final Clock clock;
    private final int replicas;
    private final BucketOracle bucket;
    private final Map<SimWorker, History> histories = new LinkedHashMap<>();
    private final Map<SimProcess, Outages> impairedTaskManagers = new HashMap<>();

    /** The disk of every replica that each partition has had, by its worker. */
    private final Map<Output, Map<SimWorker, SimDisk>> replicaDisks = new LinkedHashMap<>();

    /** When a worker got its replica of a partition, if that was after the commit. */
    private final Table<Output, SimWorker, Long> copiedAt = HashBasedTable.create();

    private final Set<Output> released = new HashSet<>();
    private final Outages recordMissedAnnouncement = new Outages();
    private final Outages scaledToZero = new Outages();
    private boolean stopped;

    FailureOracle(SimCluster cluster, int replicas) {
        this.cluster = cluster;
        this.clock = cluster.clock;
        this.replicas = replicas;
        this.bucket = new BucketOracle(cluster);
        // Workers that share an id are new, until the master has told them apart.
        cluster.workers.stream()
                .filter(worker ->
                        cluster.workers.stream().noneMatch(other -> other != worker && other.id() == worker.id()))
                .forEach(worker -> histories.put(worker, new History()));

        sampleAgain();
    }

    private void sampleAgain() {
        if (!stopped) {
            sample();
            checkThatLiveWorkersCount();
            checkDiskLimits();
            clock.after(SAMPLE_MILLIS, this::sampleAgain);
        }
    }

    void stop() {
        stopped = true;
    }

    /** Call it before and after each change, which may last less than the time between two samples. */
    void sample() {
        long now = clock.now();
        for (SimProcess taskManager : cluster.taskManagers()) {
            impairedTaskManagers
                    .computeIfAbsent(taskManager, key -> new Outages())
                    .sample(now, taskManager.isCutOff || taskManager.hasOldSecret || !taskManager.cutFrom.isEmpty());
        }
        // A lone worker has no other to tell a new reader of its restart, and a master that is cut off misses the
        // announcement.
        SimProcess master = cluster.latestMaster().process;
        recordMissedAnnouncement.sample(
                now, cluster.workers.size() == 1 || master.isCutOff || !master.cutFrom.isEmpty());
        scaledToZero.sample(
                now,
                cluster.bucket != null
                        && cluster.workers.stream()
                                .allMatch(worker -> worker.progress().state() != WorkerState.SERVING));
        cluster.workers.forEach(worker -> sample(worker, master, now));
        bucket.sample(
                Sets.difference(replicaDisks.keySet(), released),
                worker ->
                        !histories.get(worker).outOfTouch.lasted(0, now - RECONNECT_MILLIS) && isUsedByMaster(worker));
        replicaDisks.forEach((output, holders) -> {
            if (!released.contains(output)) {
                cluster.workers.forEach(worker -> sampleReplica(output, holders, worker));
            }
        });
    }

    private boolean isUsedByMaster(SimWorker worker) {
        return cluster.latestMaster().job.workers().stream()
                .anyMatch(known ->
                        known.id() == worker.id() && known.endpoint().equals(worker.address()) && known.reachable());
    }

    private void sampleReplica(Output output, Map<SimWorker, SimDisk> holders, SimWorker worker) {
        SimDisk disk = worker.diskOf(output);
        if (disk != null && !holders.containsKey(worker)) {
            copiedAt.put(output, worker, clock.now());
            holders.put(worker, disk);
        } else if (disk != null && worker.has(output)) {
            holders.put(worker, disk);
        }
    }

    private void sample(SimWorker worker, SimProcess master, long now) {
        boolean isNew = !histories.containsKey(worker);
        History history = histories.computeIfAbsent(worker, key -> new History());
        history.addedAt = isNew ? now : history.addedAt;
        SimProcess process = worker.process();
        boolean isOut = !worker.isUp() || process.isFrozen() || process.isCutOff || now < worker.silentUntil;
        boolean masterIsCut = !master.reaches(process);
        boolean taskIsCut =
                cluster.taskManagers().stream().anyMatch(each -> each.hasOldSecret || !each.reaches(process));
        for (SimDisk disk : worker.disks) {
            boolean isAway = isOut || !disk.isReadable();
            history.away.computeIfAbsent(disk, key -> new Outages()).sample(now, isAway || (masterIsCut && taskIsCut));
            history.awayFromMaster
                    .computeIfAbsent(disk, key -> new Outages())
                    .sample(now, isAway || master.cutFrom.contains(process));
            history.takingNoWrites.sample(now, isAway || disk.failsWrites || worker.busyFaults > 0);
            history.losingOpenWrites.sample(now, !worker.isUp() || disk.usableBytes() == 0);
            history.troubled.sample(
                    now,
                    isAway
                            || masterIsCut
                            || taskIsCut
                            || disk.failsWrites
                            || disk.usableBytes() == 0
                            || worker.busyFaults > 0);
        }
        history.outOfTouch.sample(now, isOut || masterIsCut || isNew);
        history.takenForAbsent.sample(
                now,
                cluster.latestMaster().job.workers().stream()
                        .anyMatch(known -> known.id() == worker.id()
                                && known.endpoint().equals(worker.address())
                                && !known.reachable()));
        history.announced.sample(now, worker.hasAnnouncedRestart());
        history.troubled.sample(now, worker.hasAnnouncedRestart());
        history.notInService.sample(now, isNew || worker.progress().state() != WorkerState.SERVING);
        history.hasDrained |= worker.progress().state() == WorkerState.DRAINED;
    }

    private void checkDiskLimits() {
        for (SimWorker worker : cluster.workers) {
            for (SimDisk disk : worker.disks) {
                if (disk.limitBytes != Long.MAX_VALUE && disk.usedBytes() > disk.limitBytes * 1.1) {
                    throw new AssertionError(
                            "Worker " + worker + " has " + disk.usedBytes() + " bytes on a disk of " + disk.limitBytes);
                }
            }
        }
    }

    /** However busy a worker is, its master must stay in touch with it. */
    private void checkThatLiveWorkersCount() {
        long now = clock.now();
        histories.forEach((worker, history) -> {
            if (history.takenForAbsent.lasted(WAIT_MILLIS, now)
                    && !history.outOfTouch.lasted(0, now - 2 * WAIT_MILLIS)) {
                throw new AssertionError("No fault justifies that the master takes " + worker + " for absent");
            }
        });
    }

    void onFault(Fault fault, SimWorker worker) {
        sample();
        histories.get(worker).outOfTouch.sample(clock.now(), fault != Fault.BUSY);
        histories.get(worker).troubled.sample(clock.now(), true);
        histories
                .get(worker)
                .announcedUnheard
                .sample(clock.now(), fault == Fault.ANNOUNCED_RESTART && isUndiscovered(worker));
    }

    /** Whether it is so new that the master has neither reached it, nor told it from another with the same id. */
    private boolean isUndiscovered(SimWorker worker) {
        boolean hasTwin = cluster.workers.stream().anyMatch(other -> other != worker && other.id() == worker.id());
        return histories.get(worker).addedAt >= clock.now() - DISCOVERY_MILLIS - cluster.network.nameCacheMillis
                && (hasTwin || !isUsedByMaster(worker));
    }

    /** A new master has missed all announcements of a restart. */
    void onFailover() {
        bucket.onFailover();
        recordMissedAnnouncement.sample(clock.now(), true);
    }

    void onCommitted(Output output) {
        replicaDisks.put(output, new LinkedHashMap<>());
        sample();
        copiedAt.row(output).clear();
        // Before the writer saw the commit succeed, a worker may have dropped its damaged replica, or been replaced.
        histories.keySet().stream()
                .filter(worker ->
                        isDamaged(output, worker) || (!cluster.workers.contains(worker) && worker.stores(output)))
                .forEach(worker -> replicaDisks.get(output).putIfAbsent(worker, worker.disks.get(0)));
    }

    void onReleased(Output output) {
        released.add(output);
    }

    /** Returns how many replicas of a write no fault has touched. That many must exist at its commit. */
    int assuredReplicas(WritingTask attempt) {
        Predicate<History> isHarmed = history -> history.troubled.lasted(0, attempt.startedAt - REACTION_MILLIS);
        if (released.contains(attempt.output) || wasImpaired(attempt) || mayHaveLackedSpace(attempt, 0)) {
            return 0;
        }
        long knownSince = attempt.startedAt - DISCOVERY_MILLIS - cluster.network.nameCacheMillis;
        long inService = histories.entrySet().stream()
                .filter(each -> cluster.workers.contains(each.getKey()) || isHarmed.test(each.getValue()))
                .filter(each -> !each.getValue().notInService.lasted(0, knownSince))
                .count();
        long harmed = histories.entrySet().stream()
                .filter(each -> isHarmed.test(each.getValue()) || isDamaged(attempt.output, each.getKey()))
                .count();
        return (int) (Math.min(replicas, Math.max(1, inService)) - harmed);
    }

    boolean justifiesFailedWrite(WritingTask attempt) {
        sample();
        long since = attempt.startedAt - REACTION_MILLIS;
        // Any fault may cost a replica while there is another, but only a serious fault may cost the last.
        boolean isSerious = histories.entrySet().stream()
                .anyMatch(each -> each.getValue().losingOpenWrites.lasted(0, since)
                        || each.getValue().takingNoWrites.lasted(WAIT_MILLIS, since)
                        || isDamaged(attempt.output, each.getKey()));
        return assuredReplicas(attempt) <= 0
                && (isSerious
                        || released.contains(attempt.output)
                        || wasImpaired(attempt)
                        || mayHaveLackedSpace(attempt, WAIT_MILLIS));
    }

    /** The master also gives up a write that was placed on workers that are gone, and that has reached no other. */
    boolean justifiesLostWrite(WritingTask attempt) {
        Output output = attempt.output;
        return justifiesFailedWrite(attempt)
                || cluster.workers.stream()
                        .noneMatch(worker -> output.placed.planned().contains(worker.address())
                                || worker.isWriting(output)
                                || worker.stores(output));
    }

    /** Only a job that does not fit on the disks may notice an outage of the bucket. Without workers, nothing fits. */
    private boolean mayHaveLackedSpace(WritingTask attempt, long outageMillis) {
        boolean isLimited = cluster.diskLimitBytes != Long.MAX_VALUE;
        return (isLimited && bucket.wasOut(outageMillis, attempt.startedAt - REACTION_MILLIS))
                || bucket.hasDamaged(attempt.output)
                || scaledToZero.lasted(0, attempt.startedAt - REACTION_MILLIS - cluster.network.nameCacheMillis);
    }

    /** Whether no worker was sure to serve from the bucket at all times since then. */
    private boolean wereAllWorkersTroubled(long since) {
        return cluster.workers.stream()
                .map(histories::get)
                .allMatch(history -> history.troubled.lasted(0, since)
                        || history.notInService.lasted(0, since - cluster.network.nameCacheMillis));
    }

    /** Whether the faults justify the failure of a reader that reports no partition as lost. */
    boolean justifiesFailedRead(ReadingTask attempt) {
        sample();
        long since = attempt.startedAt - REACTION_MILLIS;
        Predicate<Output> wasUnreadable =
                input -> bucket.hasDamaged(input) || bucket.wasOut(WAIT_MILLIS, since) || wereAllWorkersTroubled(since);
        return wasImpaired(attempt)
                || attempt.inputs.stream()
                        .anyMatch(input -> isGone(input, attempt.startedAt, this::wasAway, wasUnreadable));
    }

    private boolean wasImpaired(Task task) {
        return impairedTaskManagers.get(task.taskManager).lasted(0, task.startedAt - REACTION_MILLIS);
    }

    /** A loss is justified only if every replica was destroyed, or unreachable for longer than the wait. */
    boolean justifiesLoss(Output output) {
        return isGone(
                output,
                clock.now() - REACTION_MILLIS,
                this::wasAway,
                uploaded -> bucket.justifiesLoss(
                        uploaded, wereAllWorkersTroubled(clock.now() - WAIT_MILLIS - REACTION_MILLIS)));
    }

    boolean coverFailedRecovery(Output output) {
        return isGone(
                output,
                clock.now() - REACTION_MILLIS,
                (history, disk, since) -> history.awayFromMaster.get(disk).lasted(WAIT_MILLIS, since),
                uploaded -> bucket.hasDamaged(uploaded)
                        || bucket.wasOut(0, clock.now() - WAIT_MILLIS)
                        || wereAllWorkersTroubled(clock.now() - WAIT_MILLIS));
    }

    private interface Absence {
        boolean test(History history, SimDisk disk, long since);
    }

    private boolean wasAway(History history, SimDisk disk, long since) {
        long restartWait = SimWorker.RESTART_WAIT.toMillis();
        boolean isAwaited = history.announced.lasted(0, since)
                && !history.announcedUnheard.lasted(0, since - restartWait)
                && !recordMissedAnnouncement.lasted(0, since - restartWait);
        return history.away.get(disk).lasted(isAwaited ? restartWait - RECONNECT_MILLIS : WAIT_MILLIS, since);
    }

    private boolean isGone(Output output, long since, Absence absence, Predicate<Output> isGoneFromBucket) {
        sample();
        if (released.contains(output)) {
            return true;
        }
        if (bucket.wasUploaded(output) && !isGoneFromBucket.test(output)) {
            return false;
        }
        // The bucket may lose a part of a split partition before the last part commits it.
        int justified = bucket.wasUploaded(output) || bucket.hasDamaged(output) ? 1 : 0;
        for (Map.Entry<SimWorker, SimDisk> replica : replicaDisks.get(output).entrySet()) {
            SimWorker worker = replica.getKey();
            History history = histories.get(worker);
            if (isDamaged(output, worker)) {
                justified++;
            } else if (copiedAt.contains(output, worker)
                    && clock.now() - copiedAt.get(output, worker) < DECISION_MILLIS) {
                // This replica was not there yet when the master asked.
                continue;
            } else if (absence.test(history, replica.getValue(), since)) {
                justified++;
            } else if ((history.hasDrained || bucket.wasUploaded(output)) && !worker.stores(output)) {
                // The worker has moved its replica, so the workers or the bucket that took it are judged instead.
                continue;
            } else if (!cluster.workers.contains(worker)) {
                justified++;
            } else {
                return false;
            }
        }
        return justified > 0;
    }

    private static boolean isDamaged(Output output, SimWorker worker) {
        return worker.damage.stream().anyMatch(damage -> damage.touches(output));
    }

    boolean wasUploaded(Output output) {
        return bucket.wasUploaded(output);
    }

    boolean isDamagedInBucket(Output output) {
        return bucket.hasDamaged(output);
    }

    /** Describes the partition's replicas, for a failure's message. */
    String describe(Output output) {
        return output
                + (replicaDisks.containsKey(output)
                        ? ", once on " + replicaDisks.get(output).keySet()
                        : ", unfinished, planned on " + output.placed.planned())
                + bucket.describe(output);
    }
}
