package io.dovetail.api.client;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.hash.Hashing;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.client.PartitionLocator.Answer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds a worker for each channel of a reader. Confined to the client's loop.
 *
 * <p>A reader never decides that a partition is lost, since the fault may be on its own side. After the job's wait it
 * reports the partitions that it cannot read to the master, through the workers. If the master cannot reach them
 * either, it declares all partitions of their workers lost, so that one failover recomputes them. Without that decision
 * the reader fails with an ordinary exception, which names no partition as lost to the engine.
 */
final class ReadFailover {
    /** The time for a reader's report to reach the master, and for the master's decision to come back. */
    private static final long MASTER_DECISION_MILLIS = 10_000;

    private final ShuffleClient client;
    private final BiConsumer<ChannelProgress, Endpoint> onFound;
    final List<ChannelProgress> unassigned = new ArrayList<>();

    ReadFailover(ShuffleClient client, BiConsumer<ChannelProgress, Endpoint> onFound) {
        this.client = client;
        this.onFound = onFound;
    }

    /** Calls {@code onFound} for each channel that has a worker, and keeps the others for {@link #tick}. */
    void assign(List<ChannelProgress> channels) throws IOException {
        Map<Long, List<Answer>> answers = new HashMap<>();
        Map<Long, RoaringBitmap> committed = new HashMap<>();
        Map<Long, JobDescriptor> toLookUp = new LinkedHashMap<>();
        SetMultimap<Long, Endpoint> missedAt = LinkedHashMultimap.create();
        Map<Long, RoaringBitmap> overdue = new HashMap<>();
        long now = client.loop().millis();
        for (ChannelProgress progress : channels) {
            JobDescriptor job = progress.range.job();
            Endpoint worker = untriedPlannedWorker(progress);
            // A hybrid consumer has many such channels for a long time, so they are not checked against each answer.
            boolean isUnfinished = worker == null
                    && progress.awaitsProducer
                    && !committed
                            .computeIfAbsent(job.epoch(), this::committedAnywhere)
                            .contains(progress.range.partition());
            if (worker == null && !isUnfinished) {
                progress.onProducerEnded();
                List<Answer> ofEpoch = answers.computeIfAbsent(job.epoch(), client.locator::answers);
                worker = workerWithReplica(progress, ofEpoch);
                worker = worker == null ? workerWithBucket(progress, ofEpoch) : worker;
            }
            if (worker != null) {
                progress.searchingSince = ChannelProgress.NOT_SEARCHING;
                onFound.accept(progress, worker);
                continue;
            }
            progress.searchingSince = Math.min(progress.searchingSince, now);
            if (!isUnfinished) {
                failIfLost(progress, requireNonNull(answers.get(job.epoch())));
            }
            unassigned.add(progress);
            RoaringBitmap ofEpoch = overdue.computeIfAbsent(job.epoch(), epoch -> new RoaringBitmap());
            if (progress.isOverdue()) {
                ofEpoch.add(progress.range.partition());
            }
            missedAt.putAll(job.epoch(), progress.range.planned());
            JobDescriptor known = toLookUp.getOrDefault(job.epoch(), job);
            toLookUp.put(job.epoch(), known.workers().size() >= job.workers().size() ? known : job);
        }
        toLookUp.forEach(
                (epoch, job) -> client.locator.lookUp(job, missedAt.get(epoch), requireNonNull(overdue.get(epoch))));
    }

    private RoaringBitmap committedAnywhere(long epoch) {
        return RoaringBitmap.or(client.locator.answers(epoch).stream()
                .map(answer -> answer.located().readable())
                .iterator());
    }

    void tick(long millis) throws IOException {
        if (!unassigned.isEmpty()) {
            List<ChannelProgress> waiting = List.copyOf(unassigned);
            unassigned.clear();
            IdentityHashMap<JobDescriptor, Boolean> restarting = new IdentityHashMap<>();
            for (ChannelProgress progress : waiting) {
                boolean isRestarting = client.health.isAnyRestarting(progress.range.planned())
                        || restarting.computeIfAbsent(progress.range.job(), this::isWorkerRestarting);
                progress.restartWaitMillis += isRestarting ? millis : 0;
                progress.retryMillis += isRestarting ? 0 : millis;
            }
            assign(waiting);
        }
    }

    /** Whether one of the job's workers has announced a restart, to this client or to the master. */
    private boolean isWorkerRestarting(JobDescriptor job) {
        return client.health.isAnyRestarting(job.workers())
                || client.locator.answers(job.epoch()).stream()
                        .filter(answer -> client.loop().millis() - answer.askedAt() <= MASTER_DECISION_MILLIS)
                        .anyMatch(answer -> answer.located().livePartitions().isWorkerRestarting());
    }

    private @Nullable Endpoint untriedPlannedWorker(ChannelProgress progress) {
        List<Endpoint> planned = progress.range.planned();
        Endpoint otherZone = null;
        for (int i = 0; i < planned.size(); i++) {
            // Consumers start at different replicas, which spreads the reads.
            Endpoint worker = planned.get((i + progress.range.first()) % planned.size());
            if (!progress.hasFailedAt(worker) && !client.health.isSuspect(worker)) {
                if (isInOwnZone(worker)) {
                    return worker;
                }
                otherZone = otherZone == null ? worker : otherZone;
            }
        }
        return otherZone;
    }

    private boolean isInOwnZone(Endpoint worker) {
        return client.zone.isEmpty() || client.zone.equals(worker.zone());
    }

    /** Prefers an untried worker. One that failed is retried until the timeout, if it has answered a lookup since. */
    private @Nullable Endpoint workerWithReplica(ChannelProgress progress, List<Answer> answers) {
        Endpoint otherZone = null;
        Endpoint retry = null;
        for (Answer answer : answers) {
            Endpoint worker = answer.worker();
            if (!answer.located().committed().contains(progress.range.partition()) || client.health.isSuspect(worker)) {
                continue;
            }
            if (!progress.hasFailedAt(worker)) {
                if (isInOwnZone(worker)) {
                    return worker;
                }
                otherZone = worker;
            } else if (mayRetry(progress, answer)) {
                retry = worker;
            }
        }
        return otherZone == null ? retry : otherZone;
    }

    private boolean mayRetry(ChannelProgress progress, Answer answer) {
        return !progress.hasFailedSince(answer.worker(), answer.askedAt())
                && progress.retryMillis <= timeoutMillis(progress);
    }

    /**
     * Partitions that were placed on one worker share objects. All readers choose the same worker for them, which then
     * downloads each object once.
     */
    private @Nullable Endpoint workerWithBucket(ChannelProgress progress, List<Answer> answers) {
        List<Endpoint> planned = progress.range.planned();
        String placedOn = planned.isEmpty() ? "" : planned.get(0).toString();
        return answers.stream()
                .filter(answer -> answer.located().inBucket().contains(progress.range.partition()))
                .filter(answer -> !progress.hasFailedAt(answer.worker()) || mayRetry(progress, answer))
                .map(Answer::worker)
                .filter(worker -> !client.health.isSuspect(worker))
                .max(Comparator.<Endpoint, Boolean>comparing(planned::contains)
                        .thenComparingInt(worker -> Hashing.murmur3_32_fixed()
                                .hashUnencodedChars(placedOn + worker)
                                .asInt()))
                .orElse(null);
    }

    private void failIfLost(ChannelProgress progress, List<Answer> answers) throws IOException {
        SubpartitionRange range = progress.range;
        boolean isLost = answers.stream()
                .anyMatch(answer -> answer.askedAt() >= progress.searchingSince
                        && answer.located().fencingToken() >= range.fencingToken()
                        && !answer.located().livePartitions().contains(range.partition()));
        if (isLost) {
            String loss =
                    "Dovetail lost " + describe(range) + ": the " + client.engine().master + " has declared it lost.";
            throw new PartitionLostException(range.channel(), loss + " Last problem: " + lastProblem(progress));
        }
        // However long the planned workers took to fail, the other workers get time to answer.
        boolean hasSearched = client.loop().millis() - progress.searchingSince >= MASTER_DECISION_MILLIS;
        if (hasSearched && progress.retryMillis > timeoutMillis(progress)) {
            throw new IOException("This task could not read Dovetail's " + describe(range) + ", for "
                    + progress.retryMillis / 1000 + " s, and the " + client.engine().master
                    + " has not declared it lost."
                    + " Run 'dovetail check' on this host. Last problem: " + lastProblem(progress));
        }
    }

    /** Doubles the wait, since the master may start its own later than the reader, or order another replica. */
    private long timeoutMillis(ChannelProgress progress) {
        JobDescriptor job = progress.range.job();
        return 2 * job.waitMillis() + client.nameCacheMillis(progress.range.planned()) + MASTER_DECISION_MILLIS;
    }

    /** Explains why an unassigned channel has no worker. */
    DelayReporter.Cause causeOf(ChannelProgress progress) {
        JobDescriptor job = progress.range.job();
        for (Endpoint worker : progress.range.planned()) {
            if (client.health.isAnyRestarting(List.of(worker))) {
                return new DelayReporter.Cause(job, worker, WorkerHealth.RESTARTING);
            }
        }
        return lastFailure(progress);
    }

    private DelayReporter.Cause lastFailure(ChannelProgress progress) {
        JobDescriptor job = progress.range.job();
        if (progress.lastWorker != null) {
            return new DelayReporter.Cause(job, progress.lastWorker, progress.lastProblem);
        }
        for (Endpoint worker : progress.range.planned()) {
            Optional<Throwable> cause = client.authFailures.lastFailureOf(worker);
            if (cause.isPresent()) {
                return new DelayReporter.Cause(job, worker, Failures.describe(cause.get()));
            }
        }
        return new DelayReporter.Cause(job, null, "no worker that should have it can be reached");
    }

    private String lastProblem(ChannelProgress progress) {
        DelayReporter.Cause cause = lastFailure(progress);
        return cause.worker() == null ? cause.problem() : "worker " + cause.worker() + ": " + cause.problem();
    }

    private static String describe(SubpartitionRange range) {
        return Ids.describePartition(range.job().epoch(), range.partition()) + ", placed on " + range.planned();
    }
}
