package io.dovetail.master;

import static io.dovetail.master.PartitionNames.producerOf;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal.NewEpoch;
import io.dovetail.api.client.JobCannotRunException;
import io.dovetail.api.history.JobState;
import io.dovetail.master.DovetailSnapshot.Part;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.ShuffleCoordinator;
import io.dovetail.master.core.history.JobRecorder;
import io.dovetail.master.core.history.RunInfo;
import io.dovetail.master.core.model.JobGauges;
import io.dovetail.master.core.model.JobSnapshot;
import io.dovetail.master.core.model.PartitionLocation;
import io.dovetail.master.core.model.RecoveredPartition;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.executiongraph.ResultPartitionBytes;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.jobgraph.IntermediateDataSetID;
import org.apache.flink.runtime.shuffle.DefaultPartitionWithMetrics;
import org.apache.flink.runtime.shuffle.DefaultShuffleMetrics;
import org.apache.flink.runtime.shuffle.JobShuffleContext;
import org.apache.flink.runtime.shuffle.PartitionWithMetrics;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Translates one job's calls between Flink's types and threads and the master's {@link JobCoordinator}. Flink calls it
 * on the job's main thread, and the coordinator calls back on its loop.
 */
final class FlinkJobAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(FlinkJobAdapter.class);

    /** A JobMaster that has stopped drops what is sent to its main thread. */
    private static final long MAIN_THREAD_TIMEOUT_SECONDS = 10;

    /** Asks Flink's own shuffle for partitions. */
    interface LocalShuffle {
        CompletableFuture<Collection<PartitionWithMetrics>> find(Set<ResultPartitionID> expected, Duration timeout);
    }

    private final ShuffleCoordinator master;

    private final JobShuffleContext context;
    private final JobID jobId;
    private final Optional<Executor> mainThread;
    private final JobCoordinator job;
    private final Optional<SchedulerHooks> schedulerHooks;
    private final PlacementWait placementWait = new PlacementWait();
    private final JobMetrics metrics = new JobMetrics();
    private final JobRecorder recorder;
    private final Runnable unsubscribe;
    private final DescriptorFactory descriptors = new DescriptorFactory();

    /** Incomplete until Flink has the recovered partitions, before which it cannot be told to untrack one. */
    private volatile CompletableFuture<?> recoveryAnswered = CompletableFuture.completedFuture(null);

    FlinkJobAdapter(DovetailShuffleMaster owner, NewEpoch epoch, JobShuffleContext context) {
        JobMasterAccess jobMaster = new JobMasterAccess(context);
        this.master = owner.master;
        this.context = context;
        this.jobId = context.getJobId();
        this.mainThread = jobMaster.mainThread();
        this.job = master.register(epoch, owner.jobSettings, this::untrack);
        Duration workerWait = Duration.ofMillis(owner.jobSettings.waitMillis());
        this.schedulerHooks =
                jobMaster.graph().map(graph -> new SchedulerHooks(jobMaster, graph, workerWait, this::reachesWorkers));
        this.recorder = owner.historyService.open(
                job, jobId.toHexString(), owner.cluster, name -> producerOf(PartitionNames.decode(name)));
        this.unsubscribe = JobEvents.subscribe(jobId, owner.cluster, this::onStatus);
        jobMaster.metricGroup().ifPresent(group -> metrics.register(group, job::gauges));
        LOG.info("Job {} has Dovetail epoch {}.", jobId, Ids.format(job.epoch()));
    }

    private boolean reachesWorkers() {
        JobGauges now = job.gauges();
        // Gauges without a partition are older than the placement, which has just found workers.
        return now.workersInUse() > now.workersUnreachable() || now.partitions() == 0;
    }

    private void onStatus(String name, JobStatus status) {
        JobState state = switch (status) {
            case FINISHED -> JobState.FINISHED;
            case FAILED -> JobState.FAILED;
            case CANCELED -> JobState.CANCELED;
            default -> JobState.RUNNING;
        };
        recorder.onStatus(name, state);
        if (status.isGloballyTerminalState()) {
            job.releaseAll();
        }
    }

    /**
     * The future is already complete if workers are known. Otherwise it completes on the main thread, because the
     * actions that Flink chains to it read the execution graph.
     */
    CompletableFuture<ShuffleDescriptor> place(ResultPartitionID id, int producers) {
        metrics.placed.increment();
        CompletableFuture<PartitionLocation> placing =
                job.place(id.getPartitionId(), () -> PartitionNames.encode(id), producers);
        schedulerHooks.ifPresent(scheduler -> {
            scheduler.onPlacement();
            scheduler.releaseUnlessFinished(id.getProducerId(), () -> placing.thenAccept(this::release));
        });
        placementWait.await(placing);
        CompletableFuture<ShuffleDescriptor> descriptor = placing.exceptionallyCompose(
                        failure -> CompletableFuture.failedFuture(toFlinkFailure(failure)))
                .thenApply(placed -> {
                    recorder.onPlaced(placed, producers);
                    return descriptors.of(placed);
                });
        // Unlike thenApplyAsync, this takes a failure to that thread too. JobMasterAccess has warned if there is none.
        // A failure must come in a later turn, as Flink may be in a loop over tasks that failing the job would cancel.
        return descriptor.isDone() && !descriptor.isCompletedExceptionally()
                ? descriptor
                : descriptor.whenCompleteAsync((placed, failure) -> {}, mainThread.orElse(Runnable::run));
    }

    /** Suppresses restarts if the master has found that they would fail in the same way. Nothing else does so. */
    private static Throwable toFlinkFailure(Throwable failure) {
        return Failures.unwrap(failure) instanceof JobCannotRunException cause
                ? new IOException(
                        cause.getMessage(), new SuppressRestartsException(new IOException(cause.getMessage())))
                : failure;
    }

    private void release(PartitionLocation placed) {
        master.release(placed.job().epoch(), placed.fencingToken(), placed.number());
    }

    /** In its next failover, Flink reruns the producer of every needed partition that it no longer tracks. */
    private CompletableFuture<?> untrack(List<byte[]> names) {
        List<ResultPartitionID> ids = names.stream().map(PartitionNames::decode).toList();
        if (mainThread.isEmpty()) {
            countLost(ids);
        }
        return recoveryAnswered.thenCompose(answered -> onMainThread(() -> untrackNow(ids), 0));
    }

    private CompletableFuture<?> untrackNow(List<ResultPartitionID> ids) {
        CompletableFuture<?> untracked = context.stopTrackingAndReleasePartitions(ids);
        countLost(schedulerHooks.map(scheduler -> scheduler.lost.add(ids)).orElse(ids));
        return untracked;
    }

    private void countLost(List<ResultPartitionID> ids) {
        metrics.lost.add(ids.size());
        recorder.onLost(Lists.transform(ids, PartitionNames::producerOf));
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
            LOG.warn(message, jobId, e.getMessage());
        }
    }

    /** A damaged history must not prevent the recovery of the job's data. */
    private RunInfo runInfoIn(DovetailSnapshot snapshot) {
        try {
            return snapshot.runInfo(jobId);
        } catch (IOException e) {
            String message = "The history in the snapshot of job {} cannot be used, so it is shown as a new run: {}";
            LOG.warn(message, jobId, e.getMessage());
            return recorder.runInfo();
        }
    }

    /** Asks the workers, and then Flink's own shuffle for the rest. The future never fails, as Flink requires. */
    CompletableFuture<Collection<PartitionWithMetrics>> recover(
            Set<ResultPartitionID> expected, Duration timeout, LocalShuffle askLocal) {
        CompletableFuture<Collection<PartitionWithMetrics>> answer = new CompletableFuture<>();
        CompletableFuture<Void> answered = new CompletableFuture<>();
        recoveryAnswered = answered;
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
            LOG.info("Workers have {} of the {} partitions that job {} needs.", ours.size(), names.size(), jobId);
            long millisLeft =
                    Math.max(1, timeout.minusNanos(System.nanoTime() - start).toMillis());
            Set<ResultPartitionID> rest = ofOtherResults(expected, ours);
            return onMainThread(() -> askLocal.find(rest, Duration.ofMillis(millisLeft)), millisLeft)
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
        LOG.warn("Looking for partitions of job {} failed; those not found are made again.", jobId, failure);
        return List.of();
    }

    private <T> CompletableFuture<T> onMainThread(Supplier<CompletableFuture<T>> call, long millisForCall) {
        if (mainThread.isEmpty()) {
            return CompletableFuture.failedFuture(
                    new IllegalStateException("the JobMaster's main thread is not accessible"));
        }
        return CompletableFuture.completedFuture(call)
                .thenComposeAsync(Supplier::get, mainThread.get())
                .orTimeout(millisForCall + SECONDS.toMillis(MAIN_THREAD_TIMEOUT_SECONDS), MILLISECONDS);
    }

    void end() {
        unsubscribe.run();
        recorder.end();
        job.end();
    }
}
