package io.dovetail.master;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.dovetail.master.DovetailSnapshot.Part;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.history.JobRecorder;
import io.dovetail.master.core.history.RunInfo;
import io.dovetail.master.core.model.JobSnapshot;
import io.dovetail.master.core.model.RecoveredPartition;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.executiongraph.ResultPartitionBytes;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.shuffle.DefaultPartitionWithMetrics;
import org.apache.flink.runtime.shuffle.DefaultShuffleMetrics;
import org.apache.flink.runtime.shuffle.PartitionWithMetrics;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes one job's snapshots, and finds its partitions again for a new JobManager. For the JobMaster's main thread. */
final class JobRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(JobRecovery.class);

    private final JobID jobId;
    private final JobCoordinator job;
    private final JobRecorder recorder;
    private final DescriptorFactory descriptors;
    private final MainThread mainThread;

    /** Incomplete until Flink has the recovered partitions, before which it cannot be told to untrack one. */
    volatile CompletableFuture<?> answered = completedFuture(null);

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

    /**
     * Asks only the workers. With any shuffle service but Flink's own, a TaskManager releases a job's partitions when
     * it loses the JobManager. The future never fails, as Flink requires.
     */
    CompletableFuture<Collection<PartitionWithMetrics>> recover(Set<ResultPartitionID> expected, Duration timeout) {
        CompletableFuture<Collection<PartitionWithMetrics>> answer = new CompletableFuture<>();
        CompletableFuture<Void> answered = new CompletableFuture<>();
        this.answered = answered;
        // Flink has chained its actions to the answer by the main thread's next turn. In this order, its tracking of
        // the partitions is therefore queued on that thread before any untracking.
        find(expected, timeout)
                .thenCompose(
                        found -> mainThread.call(() -> completedFuture(found)).exceptionally(stopped -> found))
                .thenAccept(answer::complete)
                .thenAccept(answered::complete);
        return answer;
    }

    private CompletableFuture<List<PartitionWithMetrics>> find(Set<ResultPartitionID> expected, Duration timeout) {
        List<byte[]> names = expected.stream().map(PartitionNames::encode).toList();
        return job.recover(names, timeout.toMillis())
                .thenApply(found -> {
                    recorder.onRecovered(found);
                    String message = "Workers have {} of the {} partitions that job {} needs.";
                    LOG.info(message, found.size(), names.size(), job.title());
                    return found.stream().map(this::withMetrics).toList();
                })
                .exceptionally(this::logAndFindNothing);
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
