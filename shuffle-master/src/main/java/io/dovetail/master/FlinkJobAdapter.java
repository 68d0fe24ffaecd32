package io.dovetail.master;

import static io.dovetail.master.PartitionNames.producerOf;

import com.google.common.collect.Maps;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal.NewEpoch;
import io.dovetail.api.client.JobCannotRunException;
import io.dovetail.api.history.JobState;
import io.dovetail.master.JobRouting.Route;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.ShuffleCoordinator;
import io.dovetail.master.core.history.JobRecorder;
import io.dovetail.master.core.model.JobGauges;
import io.dovetail.master.core.model.LostPartition;
import io.dovetail.master.core.model.NoWorkerException;
import io.dovetail.master.core.model.PartitionLocation;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.shuffle.JobShuffleContext;
import org.apache.flink.runtime.shuffle.PartitionDescriptor;
import org.apache.flink.runtime.shuffle.PartitionWithMetrics;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Translates one job's calls between Flink's types and threads and the master's {@link JobCoordinator}. Flink calls it
 * on the job's main thread, and the coordinator calls back on its loop.
 */
final class FlinkJobAdapter implements SchedulerHooks.Job {
    private static final Logger LOG = LoggerFactory.getLogger(FlinkJobAdapter.class);

    final JobRecovery recovery;
    private final ShuffleCoordinator master;
    private final JobShuffleContext context;
    private final MainThread mainThread;
    private final JobRouting routing;
    private final JobCoordinator job;
    private final Optional<SchedulerHooks> schedulerHooks;
    private final PlacementWait placementWait = new PlacementWait();
    private final JobMetrics metrics = new JobMetrics();
    private final JobRecorder recorder;
    private final Runnable unsubscribe;
    private final DescriptorFactory descriptors = new DescriptorFactory();

    FlinkJobAdapter(DovetailShuffleMaster owner, NewEpoch epoch, JobShuffleContext context) {
        JobMasterAccess jobMaster = new JobMasterAccess(context);
        Optional<JobMasterAccess.Plan> plan = jobMaster.plan();
        this.master = owner.master;
        this.context = context;
        JobID jobId = context.getJobId();
        this.mainThread = new MainThread(jobMaster.mainThread());
        this.routing = new JobRouting(owner, plan);
        this.job = master.register(epoch, routing.options.jobSettings(), this::untrack);
        this.recorder = owner.historyService.open(
                job, jobId.toHexString(), owner.cluster, name -> producerOf(PartitionNames.decode(name)));
        plan.ifPresent(known -> recorder.onName(known.name()));
        routing.recordSettings(recorder);
        this.recovery = new JobRecovery(jobId, job, recorder, descriptors, mainThread);
        this.schedulerHooks = jobMaster
                .graph()
                .map(graph -> new SchedulerHooks(jobMaster, graph, routing.options.workerWait(), recorder, this));
        this.unsubscribe = JobEvents.subscribe(jobId, owner.cluster, (name, status) -> {
            recorder.onName(name);
            onStatus(status);
        });
        jobMaster.metricGroup().ifPresent(group -> metrics.register(group, job::gauges));
        LOG.info(
                "Job {} has Dovetail epoch {}, and the settings {}.",
                job.title(),
                Ids.format(job.epoch()),
                routing.options.toMap());
    }

    @Override
    public String title() {
        return job.title();
    }

    @Override
    public boolean reachesWorkers() {
        JobGauges now = job.gauges();
        // Gauges without a partition are older than the placement, which has just found workers.
        return now.workersInUse() > now.workersUnreachable() || now.partitions() == 0;
    }

    /** With a fallback, the job can go on without any worker, if this failover also makes their data again. */
    @Override
    public void onInputUnreachable() {
        if (routing.canFallBack()) {
            CompletableFuture<List<LostPartition>> lost = job.loseAllIfNoWorkerAnswers();
            placementWait.await(lost);
            if (lost.isDone()) {
                lost.thenAccept(this::untrackNow);
            } else {
                lost.thenAccept(this::untrack);
            }
        }
    }

    private void onStatus(JobStatus status) {
        recorder.onState(
                switch (status) {
                    case FINISHED -> JobState.FINISHED;
                    case FAILED -> JobState.FAILED;
                    case CANCELED -> JobState.CANCELED;
                    default -> JobState.RUNNING;
                });
        if (status.isGloballyTerminalState()) {
            job.releaseAll();
        }
    }

    /**
     * The future is already complete if workers are known. Otherwise it completes on the main thread, because the
     * actions that Flink chains to it read the execution graph.
     *
     * @param local registers the partition with Flink's own shuffle
     */
    CompletableFuture<ShuffleDescriptor> place(
            PartitionDescriptor partition, ResultPartitionID id, Supplier<CompletableFuture<ShuffleDescriptor>> local) {
        if (!routing.concerns(partition.getPartitionType())) {
            return local.get();
        }
        schedulerHooks.ifPresent(scheduler -> scheduler.reporter.begin());
        int producers = partition.getTotalNumberOfPartitions();
        Supplier<CompletableFuture<ShuffleDescriptor>> placeLocally = () -> {
            recorder.onPlacedLocally(producerOf(id), producers);
            return local.get();
        };
        Route route;
        try {
            route = routing.route(partition, recorder);
        } catch (JobCannotRunException e) {
            return mainThread.deliver(toFlinkFailure(e));
        }
        if (route == Route.LOCAL) {
            return placeLocally.get();
        }
        CompletableFuture<ShuffleDescriptor> onWorkers = placeOnWorkers(partition, id, route);
        // A fallback that is known now must not wait for a later turn, in which a hybrid consumer may already run.
        CompletableFuture<ShuffleDescriptor> inTurn = onWorkers.isDone() ? onWorkers : mainThread.deliver(onWorkers);
        return mainThread.deliver(inTurn.exceptionallyCompose(failure -> {
            if (!(Failures.unwrap(failure) instanceof NoWorkerException cause)) {
                return toFlinkFailure(failure);
            }
            if (routing.fallBack(partition.getResultId())) {
                metrics.fallbacks.increment();
                recorder.onFallback(producerOf(id), String.valueOf(cause.getMessage()));
            }
            return placeLocally.get();
        }));
    }

    private CompletableFuture<ShuffleDescriptor> placeOnWorkers(
            PartitionDescriptor partition, ResultPartitionID id, Route route) {
        int producers = partition.getTotalNumberOfPartitions();
        Supplier<byte[]> name = () -> PartitionNames.encode(id);
        CompletableFuture<PartitionLocation> placing = route == Route.WORKERS
                ? job.place(id.getPartitionId(), name, producers)
                : job.placeOrDecline(id.getPartitionId(), name, producers);
        schedulerHooks.ifPresent(scheduler -> {
            scheduler.onPlacement();
            scheduler.releaseUnlessFinished(id.getProducerId(), () -> placing.thenAccept(this::release));
        });
        // Flink shows none of a task's partitions to consumers until all of them are placed.
        boolean isHybrid = schedulerHooks
                .map(scheduler -> scheduler.hasHybridOutput(id.getProducerId()))
                .orElse(partition.getPartitionType().isHybridResultPartition());
        if (!isHybrid) {
            placementWait.await(placing);
        } else if (!placementWait.awaitHybrid(placing)) {
            return CompletableFuture.failedFuture(new IOException(
                    "Dovetail's shuffle master did not place a hybrid partition in time. Check the JobManager's CPU."));
        }
        return placing.thenApply(placed -> {
            metrics.placed.increment();
            recorder.onPlaced(placed, producers);
            return descriptors.of(placed);
        });
    }

    /** Suppresses restarts if the master has found that they would fail in the same way. Nothing else does so. */
    private static CompletableFuture<ShuffleDescriptor> toFlinkFailure(Throwable failure) {
        return CompletableFuture.failedFuture(
                Failures.unwrap(failure) instanceof JobCannotRunException cause
                        ? new IOException(
                                cause.getMessage(), new SuppressRestartsException(new IOException(cause.getMessage())))
                        : failure);
    }

    /** A job that has Dovetail turned off must not wait for workers. */
    CompletableFuture<Collection<PartitionWithMetrics>> recover(Set<ResultPartitionID> expected, Duration timeout) {
        return recovery.recover(routing.options.enabled() ? expected : Set.of(), timeout);
    }

    private void release(PartitionLocation placed) {
        master.release(placed.job().epoch(), placed.fencingToken(), placed.number());
    }

    /** In its next failover, Flink reruns the producer of every needed partition that it no longer tracks. */
    private CompletableFuture<?> untrack(List<LostPartition> lost) {
        if (mainThread.executor().isEmpty()) {
            countLost(lost);
        }
        return recovery.answered.thenCompose(answered -> mainThread.call(() -> untrackNow(lost)));
    }

    private CompletableFuture<?> untrackNow(List<LostPartition> lost) {
        Map<ResultPartitionID, LostPartition> byId = Maps.uniqueIndex(lost, each -> PartitionNames.decode(each.name()));
        List<ResultPartitionID> ids = List.copyOf(byId.keySet());
        CompletableFuture<?> untracked = context.stopTrackingAndReleasePartitions(ids);
        countLost(schedulerHooks.map(scheduler -> scheduler.lost.add(ids)).orElse(ids).stream()
                .map(byId::get)
                .toList());
        return untracked;
    }

    private void countLost(List<LostPartition> lost) {
        metrics.lost.add(lost.size());
        recorder.onLost(lost);
    }

    /** Flink unregisters a job once its scheduler has stopped, so the graph no longer changes. */
    void onUnregistered() {
        schedulerHooks.ifPresent(scheduler -> onStatus(scheduler.reporter.end()));
        end();
    }

    void end() {
        unsubscribe.run();
        recorder.end();
        job.end();
    }
}
