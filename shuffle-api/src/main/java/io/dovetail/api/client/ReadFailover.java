package io.dovetail.api.client;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import java.io.IOException;
import java.util.ArrayList;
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
 * Finds a worker for each channel of a reader. For the loop only.
 *
 * <p>A reader never decides that a partition is lost, since the fault may be on its own side. After the job's wait it
 * tells the master, through the workers, which partitions it cannot get. If the master cannot reach them either, it
 * gives up all that their workers had, so that one failover makes them again. Without that verdict the reader fails as
 * any task may, and blames no partition.
 */
final class ReadFailover {
    /** For the reader's word to get to the master, and the verdict back. */
    private static final long MASTER_DECISION_MILLIS = 10_000;

    private final ShuffleClient client;
    private final BiConsumer<ChannelProgress, Endpoint> onFound;
    private final List<ChannelProgress> unassigned = new ArrayList<>();

    ReadFailover(ShuffleClient client, BiConsumer<ChannelProgress, Endpoint> onFound) {
        this.client = client;
        this.onFound = onFound;
    }

    /** Passes on a worker for each position that has one, and keeps the others for {@link #tick}. */
    void assign(List<ChannelProgress> channels) throws IOException {
        Map<Long, List<PartitionLocator.Answer>> answers = new HashMap<>();
        Map<Long, JobDescriptor> toLookUp = new LinkedHashMap<>();
        SetMultimap<Long, Endpoint> missedAt = LinkedHashMultimap.create();
        Map<Long, RoaringBitmap> overdue = new HashMap<>();
        long now = client.loop().millis();
        for (ChannelProgress progress : channels) {
            JobDescriptor job = progress.range.job();
            Endpoint worker = untriedPlannedWorker(progress);
            if (worker == null) {
                List<PartitionLocator.Answer> epochAnswers =
                        answers.computeIfAbsent(job.epoch(), client.locator::answers);
                worker = workerWithReplica(progress, epochAnswers);
                if (worker == null) {
                    progress.searchingSince = Math.min(progress.searchingSince, now);
                    failIfLost(progress, epochAnswers);
                }
            }
            if (worker == null) {
                unassigned.add(progress);
                RoaringBitmap ofEpoch = overdue.computeIfAbsent(job.epoch(), epoch -> new RoaringBitmap());
                if (progress.isOverdue()) {
                    ofEpoch.add(progress.range.partition());
                }
                missedAt.putAll(job.epoch(), progress.range.planned());
                toLookUp.merge(
                        job.epoch(),
                        job,
                        (a, b) -> a.workers().size() >= b.workers().size() ? a : b);
            } else {
                progress.searchingSince = ChannelProgress.NOT_SEARCHING;
                onFound.accept(progress, worker);
            }
        }
        toLookUp.forEach(
                (epoch, job) -> client.locator.lookUp(job, missedAt.get(epoch), requireNonNull(overdue.get(epoch))));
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

    /** The time for which a worker has asked to be waited for, of this client or of the master, does not count. */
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
            // Consumers start at different copies, which spreads the reads.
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
        return client.zone().isEmpty() || client.zone().equals(worker.zone());
    }

    /** A worker that has not been tried comes first. One that has needs to have answered since, within the wait. */
    private @Nullable Endpoint workerWithReplica(ChannelProgress progress, List<PartitionLocator.Answer> answers) {
        Endpoint otherZone = null;
        Endpoint retry = null;
        for (PartitionLocator.Answer answer : answers) {
            Endpoint worker = answer.worker();
            if (!answer.located().committed().contains(progress.range.partition()) || client.health.isSuspect(worker)) {
                continue;
            }
            if (!progress.hasFailedAt(worker)) {
                if (isInOwnZone(worker)) {
                    return worker;
                }
                otherZone = worker;
            } else if (!progress.hasFailedSince(worker, answer.askedAt())
                    && progress.retryMillis <= timeoutMillis(progress)) {
                retry = worker;
            }
        }
        return otherZone == null ? retry : otherZone;
    }

    private void failIfLost(ChannelProgress progress, List<PartitionLocator.Answer> answers) throws IOException {
        SubpartitionRange range = progress.range;
        boolean isLost = answers.stream()
                .anyMatch(answer -> answer.askedAt() >= progress.searchingSince
                        && answer.located().fencingToken() >= range.fencingToken()
                        && !answer.located().livePartitions().contains(range.partition()));
        if (isLost) {
            String loss = "Dovetail lost " + describe(range) + ": the JobManager has given it up.";
            throw new PartitionLostException(range.channel(), loss + " Last problem: " + lastProblem(progress));
        }
        // However long the planned workers have taken to fail, the others get their time to answer.
        boolean hasSearched = client.loop().millis() - progress.searchingSince >= MASTER_DECISION_MILLIS;
        if (hasSearched && progress.retryMillis > timeoutMillis(progress)) {
            throw new IOException("This task could not read Dovetail's " + describe(range) + ", for "
                    + progress.retryMillis / 1000 + " s, and the JobManager has not given it up."
                    + " Run 'dovetail check' on this host. Last problem: " + lastProblem(progress));
        }
    }

    /** The master may begin its own wait later than the reader, or have another copy made. */
    private long timeoutMillis(ChannelProgress progress) {
        JobDescriptor job = progress.range.job();
        return 2 * job.waitMillis() + client.nameCacheMillis(progress.range.planned()) + MASTER_DECISION_MILLIS;
    }

    private String lastProblem(ChannelProgress progress) {
        if (progress.lastProblem != null) {
            return progress.lastProblem;
        }
        for (Endpoint worker : progress.range.planned()) {
            Optional<Throwable> cause = client.authFailures.lastFailureOf(worker);
            if (cause.isPresent()) {
                return "worker " + worker + ": " + Failures.describe(cause.get());
            }
        }
        return "no worker that should have it can be reached";
    }

    private static String describe(SubpartitionRange range) {
        return Ids.describePartition(range.job().epoch(), range.partition()) + ", placed on " + range.planned();
    }
}
