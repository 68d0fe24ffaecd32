package io.dovetail.master;

import com.google.common.collect.Sets;
import io.dovetail.master.DovetailSnapshot.Part;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.history.JobRecorder;
import io.dovetail.master.core.history.RunInfo;
import io.dovetail.master.core.model.JobSnapshot;
import io.dovetail.master.core.model.RecoveredPartition;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.executiongraph.ResultPartitionBytes;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.jobgraph.IntermediateDataSetID;
import org.apache.flink.runtime.shuffle.DefaultPartitionWithMetrics;
import org.apache.flink.runtime.shuffle.DefaultShuffleMetrics;
import org.apache.flink.runtime.shuffle.PartitionWithMetrics;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes one job's snapshots, and finds its partitions again for a new JobManager. For the JobMaster's main thread. */
final class JobRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(JobRecovery.class);

    /** Asks Flink's own shuffle for partitions. */
    interface LocalShuffle {
        CompletableFuture<Collection<PartitionWithMetrics>> find(Set<ResultPartitionID> expected, Duration timeout);
    }

    private final JobID jobId;
    private final JobCoordinator job;
    private final JobRecorder recorder;
    private final DescriptorFactory descriptors;
    private final MainThread mainThread;

    /** Incomplete until Flink has the recovered partitions, before which it cannot be told to untrack one. */
    volatile CompletableFuture<?> answered = CompletableFuture.completedFuture(null);

    JobRecovery(
            JobID jobId,
            JobCoordinator job,
            JobRecorder recorder,
            DescriptorFactory descriptors,
            MainThread mainThread) {
        this.jobId = jobId;
        this.job = job;
        this.recorder = recorder;
        this.descriptors = descriptors;
        this.mainThread = mainThread;
    }

    /** {@code whole} is the snapshot that this part goes into, whose outcome is recorded. */
    CompletableFuture<Part> snapshot(CompletableFuture<?> whole) {
        CompletableFuture<Part> part =
                job.snapshot().thenApply(jobSnapshot -> new Part(jobSnapshot, recorder.runInfo()));
        recorder.onSnapshot(whole.thenCompose(done -> part).thenApply(Part::bytes));
        return part;
    }

    void restore(DovetailSnapshot snapshot) {
        try {
            JobSnapshot jobSnapshot = snapshot.jobSnapshot(jobId);
            job.adopt(jobSnapshot, System.currentTimeMillis());
            recorder.resume(runInfoIn(snapshot), jobSnapshot.epochs());
        } catch (IOException e) {
            String message = "Dovetail's snapshot of job {} cannot be used, so its producers run again: {}";
            LOG.warn(message, job.title(), e.getMessage());
        }
    }

    /** A damaged history must not prevent the recovery of the job's data. */
    private RunInfo runInfoIn(DovetailSnapshot snapshot) {
        try {
            return snapshot.runInfo(jobId);
        } catch (IOException e) {
            String message = "The history in the snapshot of job {} cannot be used, so it is shown as a new run: {}";
            LOG.warn(message, job.title(), e.getMessage());
            return recorder.runInfo();
        }
    }

    /** Asks the workers, and then Flink's own shuffle for the rest. The future never fails, as Flink requires. */
    CompletableFuture<Collection<PartitionWithMetrics>> recover(
            Set<ResultPartitionID> expected, Duration timeout, LocalShuffle askLocal) {
        CompletableFuture<Collection<PartitionWithMetrics>> answer = new CompletableFuture<>();
        CompletableFuture<Void> answered = new CompletableFuture<>();
        this.answered = answered;
        // In this order, Flink's tracking of the partitions is queued on its main thread before any untracking.
        find(expected, timeout, askLocal).thenAccept(answer::complete).thenAccept(answered::complete);
        return answer;
    }

    private CompletableFuture<Collection<PartitionWithMetrics>> find(
            Set<ResultPartitionID> expected, Duration timeout, LocalShuffle askLocal) {
        long start = System.nanoTime();
        List<byte[]> names = expected.stream().map(PartitionNames::encode).toList();
        CompletableFuture<List<PartitionWithMetrics>> onWorkers = job.recover(names, timeout.toMillis())
                .thenApply(found -> {
                    recorder.onRecovered(found);
                    return found.stream().map(this::withMetrics).toList();
                });
        return onWorkers.exceptionally(this::logAndFindNothing).thenCompose(ours -> {
            LOG.info("Workers have {} of the {} partitions that job {} needs.", ours.size(), names.size(), job.title());
            long millisLeft =
                    Math.max(1, timeout.minusNanos(System.nanoTime() - start).toMillis());
            Set<ResultPartitionID> rest = ofOtherResults(expected, ours);
            return mainThread
                    .call(() -> askLocal.find(rest, Duration.ofMillis(millisLeft)), millisLeft)
                    .exceptionally(this::logAndFindNothing)
                    .thenApply(local ->
                            Stream.concat(ours.stream(), local.stream()).toList());
        });
    }

    /** Leaves out our results, as Flink's own shuffle waits its whole timeout for a partition that it lacks. */
    private static Set<ResultPartitionID> ofOtherResults(
            Set<ResultPartitionID> expected, List<PartitionWithMetrics> ours) {
        Set<IntermediateDataSetID> ourResults = new HashSet<>();
        ours.forEach(found -> ourResults.add(resultOf(found.getPartition().getResultPartitionID())));
        return new HashSet<>(Sets.filter(expected, id -> !ourResults.contains(resultOf(id))));
    }

    private static IntermediateDataSetID resultOf(ResultPartitionID id) {
        return id.getPartitionId().getIntermediateDataSetID();
    }

    private PartitionWithMetrics withMetrics(RecoveredPartition found) {
        return new DefaultPartitionWithMetrics(
                descriptors.of(found.partition()), new DefaultShuffleMetrics(new ResultPartitionBytes(found.sizes())));
    }

    private List<PartitionWithMetrics> logAndFindNothing(Throwable failure) {
        LOG.warn("Looking for partitions of job {} failed; those not found are made again.", job.title(), failure);
        return List.of();
    }
}
