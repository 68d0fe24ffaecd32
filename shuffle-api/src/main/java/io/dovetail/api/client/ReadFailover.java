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
    void assign(List<ChannelProgress> positions) throws IOException {
        Map<Long, List<PartitionLocator.Answer>> answers = new HashMap<>();
        Map<Long, JobDescriptor> toLookUp = new LinkedHashMap<>();
        SetMultimap<Long, Endpoint> missedAt = LinkedHashMultimap.create();
        Map<Long, RoaringBitmap> overdue = new HashMap<>();
        long now = client.loop().millis();
        for (ChannelProgress position : positions) {
            JobDescriptor job = position.range.job();
            Endpoint worker = untriedPlannedWorker(position);
            if (worker == null) {
                List<PartitionLocator.Answer> known = answers.computeIfAbsent(job.epoch(), client.locator::answers);
                worker = workerWithReplica(position, known);
                if (worker == null) {
                    position.searchingSince = Math.min(position.searchingSince, now);
                    failIfLost(position, known);
                }
            }
            if (worker == null) {
                unassigned.add(position);
                RoaringBitmap ofEpoch = overdue.computeIfAbsent(job.epoch(), epoch -> new RoaringBitmap());
                if (position.isOverdue()) {
                    ofEpoch.add(position.range.partition());
                }
                missedAt.putAll(job.epoch(), position.range.planned());
                toLookUp.merge(
                        job.epoch(),
                        job,
                        (a, b) -> a.workers().size() >= b.workers().size() ? a : b);
            } else {
                position.searchingSince = ChannelProgress.NOT_SEARCHING;
                onFound.accept(position, worker);
            }
        }
        toLookUp.forEach(
                (epoch, job) -> client.locator.lookUp(job, missedAt.get(epoch), requireNonNull(overdue.get(epoch))));
    }

    void tick(long millis) throws IOException {
        if (!unassigned.isEmpty()) {
            List<ChannelProgress> waiting = List.copyOf(unassigned);
            unassigned.clear();
            IdentityHashMap<JobDescriptor, Boolean> awaits = new IdentityHashMap<>();
            for (ChannelProgress position : waiting) {
                boolean isAwaited = client.health.isAnyRestarting(position.range.planned())
                        || awaits.computeIfAbsent(position.range.job(), this::isWorkerRestarting);
                position.restartWaitMillis += isAwaited ? millis : 0;
                position.retryMillis += isAwaited ? 0 : millis;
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

    private @Nullable Endpoint untriedPlannedWorker(ChannelProgress position) {
        List<Endpoint> planned = position.range.planned();
        Endpoint far = null;
        for (int i = 0; i < planned.size(); i++) {
            // Consumers start at different copies, which spreads the reads.
            Endpoint worker = planned.get((i + position.range.first()) % planned.size());
            if (!position.hasFailedAt(worker) && !client.health.isSuspect(worker)) {
                if (isNear(worker)) {
                    return worker;
                }
                far = far == null ? worker : far;
            }
        }
        return far;
    }

    private boolean isNear(Endpoint worker) {
        return client.zone().isEmpty() || client.zone().equals(worker.zone());
    }

    /** A worker that has not been tried comes first. One that has needs to have answered since, within the wait. */
    private @Nullable Endpoint workerWithReplica(ChannelProgress position, List<PartitionLocator.Answer> answers) {
        Endpoint far = null;
        Endpoint again = null;
        for (PartitionLocator.Answer answer : answers) {
            Endpoint worker = answer.worker();
            if (!answer.located().committed().contains(position.range.partition()) || client.health.isSuspect(worker)) {
                continue;
            }
            if (!position.hasFailedAt(worker)) {
                if (isNear(worker)) {
                    return worker;
                }
                far = worker;
            } else if (!position.hasFailedSince(worker, answer.askedAt())
                    && position.retryMillis <= timeoutMillis(position)) {
                again = worker;
            }
        }
        return far == null ? again : far;
    }

    private void failIfLost(ChannelProgress position, List<PartitionLocator.Answer> answers) throws IOException {
        SubpartitionRange source = position.range;
        boolean isLost = answers.stream()
                .anyMatch(answer -> answer.askedAt() >= position.searchingSince
                        && answer.located().fencingToken() >= source.fencingToken()
                        && !answer.located().livePartitions().contains(source.partition()));
        if (isLost) {
            throw new PartitionLostException(
                    source.channel(),
                    "Dovetail lost " + describe(source) + ": the JobManager has given it up. Last problem: "
                            + lastProblem(position));
        }
        // However long the planned workers have taken to fail, the others get their time to answer.
        boolean hasSearched = client.loop().millis() - position.searchingSince >= MASTER_DECISION_MILLIS;
        if (hasSearched && position.retryMillis > timeoutMillis(position)) {
            throw new IOException("This task could not read Dovetail's " + describe(source) + ", for "
                    + position.retryMillis / 1000 + " s, and the JobManager has not given it up."
                    + " Run 'dovetail check' on this host. Last problem: " + lastProblem(position));
        }
    }

    /** The master may begin its own wait later than the reader, or have another copy made. */
    private long timeoutMillis(ChannelProgress position) {
        JobDescriptor job = position.range.job();
        return 2 * job.waitMillis() + client.nameCacheMillis(position.range.planned()) + MASTER_DECISION_MILLIS;
    }

    private String lastProblem(ChannelProgress position) {
        if (position.lastProblem != null) {
            return position.lastProblem;
        }
        for (Endpoint worker : position.range.planned()) {
            Optional<Throwable> cause = client.authFailures.lastFailureOf(worker);
            if (cause.isPresent()) {
                return "worker " + worker + ": " + Failures.describe(cause.get());
            }
        }
        return "no worker that should have it can be reached";
    }

    private static String describe(SubpartitionRange source) {
        return Ids.describePartition(source.job().epoch(), source.partition()) + ", placed on " + source.planned();
    }
}
