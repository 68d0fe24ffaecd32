package io.dovetail.master.core.history;

import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Failures;
import io.dovetail.api.SafeText;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.net.Loop;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.model.PartitionLocation;
import io.dovetail.master.core.model.RecoveredPartition;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Builds the record of one job. The state belongs to the master's loop, and public methods only pass a task to it, so
 * any thread may call them. A job that never places a partition leaves no record.
 */
public final class JobRecorder {
    private static final long UPDATE_MILLIS = 2_000;
    private static final long MAX_RENEWAL_MILLIS = 10_000;
    private static final int MAX_FAILURE_LENGTH = 512;

    private final InstantSource clock;
    private final JobHistoryService service;
    private final Function<byte[], ProducerId> producers;
    private final Loop loop;
    private final JobCoordinator job;
    private final String jobId;
    private final JobStatistics statistics = new JobStatistics();
    private final SizeCollector sizeCollector;
    private final JobRecordReplicator replicator;
    private final Set<Long> epochs = new LinkedHashSet<>();

    /** Actions that wait for a new round of the size collector, so that their sizes cover all commits so far. */
    private final List<Runnable> afterNextRound = new ArrayList<>();

    /** Events that wait while the previous master's record is being fetched. */
    private @Nullable List<Runnable> deferred;

    private volatile RunInfo runInfo;
    private String name = "";
    private JobState state = JobState.RUNNING;
    private boolean hasListener;
    private boolean started;
    private boolean changed;
    private boolean measuring;
    private boolean closing;
    private boolean closed;
    private long endTime;
    private long version;
    private long measureAt = Long.MIN_VALUE;
    private long updateAt = Long.MIN_VALUE;
    private long renewAt = Long.MIN_VALUE;
    private long forgetAt = Long.MAX_VALUE;

    JobRecorder(
            JobHistoryService service,
            JobCoordinator job,
            String jobId,
            ClusterInfo cluster,
            Function<byte[], ProducerId> producers) {
        this.service = service;
        this.clock = service.clock;
        this.producers = producers;
        this.loop = service.rpc.loop();
        this.job = job;
        this.jobId = jobId;
        this.runInfo = new RunInfo(job.epoch(), 0, clock.millis(), cluster);
        this.sizeCollector = new SizeCollector(service.rpc, job, () -> changed = true);
        this.replicator = new JobRecordReplicator(service.rpc, job, this::advance);
        epochs.add(job.epoch());
    }

    public RunInfo runInfo() {
        return runInfo;
    }

    /** Continues a previous master's run. Call it after the job adopts these epochs, and before any placement. */
    public void resume(RunInfo before, List<Long> adopted) {
        ClusterInfo cluster = runInfo.cluster().options().isEmpty() ? before.cluster() : runInfo.cluster();
        runInfo = new RunInfo(
                before.run(), Math.max(before.fencingToken() + 1, clock.millis()), before.startTime(), cluster);
        postUnlessClosing(() -> {
            adopted.stream().limit(JobSummary.MAX_EPOCHS - epochs.size()).forEach(epochs::add);
            List<Runnable> waiting = new ArrayList<>();
            deferred = waiting;
            replicator.fetch(before.run()).thenAccept(predecessors -> {
                statistics.continueFrom(predecessors);
                predecessors.ifPresent(
                        known -> name = name.isEmpty() ? known.summary().name() : name);
                started = true;
                deferred = null;
                waiting.forEach(Runnable::run);
            });
        });
    }

    public void onPlaced(PartitionLocation partition, int ofProducers) {
        postUnlessClosing(() -> expect(partition, (result, producer) -> result.onPlaced(producer, ofProducers)));
    }

    public void onRecovered(List<RecoveredPartition> partitions) {
        postUnlessClosing(() -> partitions.forEach(found -> expect(found.partition(), ResultStatistics::onRecovered)));
    }

    private void expect(PartitionLocation partition, BiConsumer<ResultStatistics, Integer> count) {
        ProducerId id = producers.apply(partition.name());
        ResultStatistics result = statistics.resultOf(id, clock.millis());
        count.accept(result, id.index());
        sizeCollector.expect(result, id.index(), partition.job().epoch(), partition.number());
        started = true;
    }

    public void onLost(List<ProducerId> partitions) {
        postUnlessClosing(() -> {
            long now = clock.millis();
            Map<ResultStatistics, Integer> counts = new LinkedHashMap<>();
            partitions.forEach(id -> counts.merge(statistics.resultOf(id, now), 1, Integer::sum));
            counts.forEach((result, count) -> statistics.addLoss(result, count, now));
        });
    }

    /** Records a snapshot that has just begun. The future gives its size in bytes. */
    public void onSnapshot(CompletableFuture<Long> bytes) {
        long triggerTime = clock.millis();
        bytes.whenComplete((size, failure) -> {
            long doneTime = Math.max(triggerTime, clock.millis());
            String problem = failure == null ? "" : Failures.unwrap(failure).toString();
            String cause = SafeText.clip(problem, MAX_FAILURE_LENGTH);
            // Flink takes a job's last snapshot as the job ends, so this may come after the end.
            runInOrder(() -> {
                int results = statistics.resultCount();
                afterNextRound.add(() ->
                        statistics.addSnapshot(triggerTime, doneTime, failure == null ? size : 0, cause, results));
                advance();
            });
        });
    }

    /** Takes the job listener's status. Any state that is not final counts as running. */
    public void onStatus(String jobName, JobState jobState) {
        postUnlessClosing(() -> {
            hasListener = true;
            name = SafeText.clip(jobName, JobSummary.MAX_NAME_LENGTH);
            if (jobState.hasEnded()) {
                close(jobState);
            }
        });
    }

    /** Ends the record. If a listener exists and has reported no end, the job is suspended and may continue. */
    public void end() {
        postUnlessClosing(() -> close(hasListener ? JobState.RUNNING : JobState.ENDED));
    }

    private void close(JobState last) {
        if (closing) {
            return;
        }
        closing = true;
        endTime = clock.millis();
        // The final state is sent with the sizes, unless slow workers could delay it past the process's exit.
        Runnable announce = () -> {
            state = last;
            changed = true;
            updateAt = Long.MIN_VALUE;
        };
        Runnable cancelDeadline = loop.schedule(UPDATE_MILLIS, announce);
        afterNextRound.add(() -> {
            cancelDeadline.run();
            announce.run();
            closed = true;
            forgetAt = loop.millis() + job.settings().leaseMillis();
        });
        advance();
    }

    private void postUnlessClosing(Runnable event) {
        runInOrder(() -> {
            if (!closing) {
                changed = true;
                event.run();
            }
        });
    }

    private void runInOrder(Runnable event) {
        loop.execute(() -> {
            if (deferred == null) {
                event.run();
            } else {
                deferred.add(event);
            }
        });
    }

    void advance() {
        if (deferred != null) {
            return;
        }
        long now = loop.millis();
        if (!measuring && (!afterNextRound.isEmpty() || (!closed && now >= measureAt))) {
            measure();
        }
        if (started && (closed ? changed : now >= renewAt || (changed && now >= updateAt))) {
            changed = false;
            updateAt = now + UPDATE_MILLIS;
            renewAt = now + Math.min(MAX_RENEWAL_MILLIS, job.settings().leaseMillis() / 3);
            replicator.offer(statistics.toRecord(this::summarize));
        }
        replicator.deliver();
        if (closed) {
            service.onProgress();
        }
    }

    private void measure() {
        measuring = true;
        List<Runnable> waiting = List.copyOf(afterNextRound);
        afterNextRound.clear();
        sizeCollector.round(!waiting.isEmpty()).thenRunAsync(() -> onMeasured(waiting), loop);
    }

    private void onMeasured(List<Runnable> waiting) {
        measuring = false;
        measureAt = loop.millis() + UPDATE_MILLIS;
        changed |= !waiting.isEmpty();
        waiting.forEach(Runnable::run);
        advance();
    }

    private JobSummary summarize(JobSummary.Totals totals) {
        RunInfo run = runInfo;
        long start = run.startTime();
        long end = Math.max(start, closing ? endTime : clock.millis());
        long token = run.fencingToken();
        long lease = job.settings().leaseMillis();
        List<Long> ids = List.copyOf(epochs);
        return new JobSummary(
                run.run(), jobId, name, state, run.cluster(), start, end, token, ++version, lease, ids, totals, "");
    }

    /** Whether the last record is complete, and no request to store it is still open. */
    boolean isFlushed() {
        return closed && !measuring && !replicator.isBusy();
    }

    /** The last record is offered to unreachable workers for as long as the lease lasts. */
    boolean canBeForgotten() {
        return closed && !measuring && (!started || replicator.delivered || loop.millis() >= forgetAt);
    }
}
