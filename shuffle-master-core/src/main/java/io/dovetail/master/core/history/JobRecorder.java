package io.dovetail.master.core.history;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Engine;
import io.dovetail.api.Failures;
import io.dovetail.api.SafeText;
import io.dovetail.api.SteadyClock;
import io.dovetail.api.history.EventType;
import io.dovetail.api.history.JobDiagnostics;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.ResultInfo;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.LeaseMessages.ResultBytes;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.model.LostPartition;
import io.dovetail.master.core.model.PartitionLocation;
import io.dovetail.master.core.model.RecoveredPartition;
import io.dovetail.master.core.model.WorkerObserver;
import io.dovetail.master.core.model.WorkerRef;
import java.util.ArrayList;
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

    private final SteadyClock clock;
    private final JobHistoryService service;
    private final Function<byte[], ProducerId> producers;
    private final Loop loop;
    private final JobCoordinator job;
    private final String jobId;
    private final JobStatistics statistics = new JobStatistics();
    private final StoredBytes storedBytes = new StoredBytes();
    private final Timeline timeline;
    private final EventWriter events;
    private final SizeCollector sizeCollector;
    private final JobRecordReplicator replicator;
    private final Set<Long> epochs = new LinkedHashSet<>();

    /** Actions that wait for a new round of the size collector, so that their sizes cover all commits so far. */
    private final List<Runnable> afterNextRound = new ArrayList<>();

    /** Events that wait while the previous master's record is being fetched. */
    private @Nullable List<Runnable> deferred;

    private volatile RunInfo runInfo;
    private String name = "";
    private Map<String, String> settings = Map.of();
    private JobState state = JobState.RUNNING;
    private boolean learnsEndState;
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
        this.clock = service.newJobClock();
        this.producers = producers;
        this.loop = service.rpc.loop();
        this.job = job;
        this.jobId = jobId;
        job.setTitle(jobId);
        this.runInfo = new RunInfo(job.epoch(), 0, clock.millis(), cluster);
        this.sizeCollector = new SizeCollector(service.rpc, job, () -> changed = true);
        this.replicator = new JobRecordReplicator(service.rpc, job, service.master, this::advance);
        this.timeline = new Timeline(job::title);
        this.events = new EventWriter(timeline, clock, Engine.of(cluster));
        epochs.add(job.epoch());
        job.observe(new Observer());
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
            clock.set(Math.max(clock.millis(), before.startTime()));
            adopted.stream().limit(JobSummary.MAX_EPOCHS - epochs.size()).forEach(epochs::add);
            List<Runnable> waiting = new ArrayList<>();
            deferred = waiting;
            replicator.fetch(before.run()).thenAccept(predecessors -> {
                predecessors.ifPresent(known -> follow(known.summary()));
                statistics.continueFrom(predecessors);
                events.onTakeover(predecessors);
                predecessors.ifPresent(
                        known -> name = name.isEmpty() ? known.summary().name() : name);
                started = true;
                deferred = null;
                waiting.forEach(Runnable::run);
            });
        });
    }

    public void onPlaced(PartitionLocation partition, int ofProducers) {
        postUnlessClosing(() -> expect(partition, (result, producer) -> countAttempt(result, producer, ofProducers)));
    }

    /** Records a partition that goes to the engine's own shuffle. */
    public void onPlacedLocally(ProducerId producer, int ofProducers) {
        postUnlessClosing(() -> {
            ResultStatistics result = resultOf(producer);
            result.onPlacedLocally();
            countAttempt(result, producer.index(), ofProducers);
        });
    }

    private void countAttempt(ResultStatistics result, int producer, int ofProducers) {
        if (result.onPlaced(producer, ofProducers)) {
            events.onRerun(result);
        }
    }

    private ResultStatistics resultOf(ProducerId producer) {
        started = true;
        return statistics.resultOf(producer, clock.millis());
    }

    /** Records that the job has asked for a partition, so that it has a record even if it gets none. */
    public void begin() {
        postUnlessClosing(() -> started = true);
    }

    public void onSettings(Map<String, String> inEffect) {
        postUnlessClosing(() -> settings = inEffect);
    }

    /** Takes the operators by the id of their result. */
    public void onOperators(Map<String, Operators> byResult) {
        postUnlessClosing(() -> statistics.name(byResult));
    }

    /** Logs a message of the engine's, and adds it to the timeline. */
    public void onEvent(EventType type, String message) {
        postUnlessClosing(() -> events.add(type, "", message));
    }

    public void onFallback(ProducerId producer, String cause) {
        postUnlessClosing(() -> events.onFallback(resultOf(producer), cause));
    }

    public void onTaskFailed(String operators, String cause) {
        postUnlessClosing(() -> events.onTaskFailed(operators, cause));
    }

    /** The engine's listener may already have ended the record. */
    public void onJobFailed(String cause) {
        post(() -> events.onJobFailed(cause));
    }

    public void onRecovered(List<RecoveredPartition> partitions) {
        postUnlessClosing(() -> partitions.forEach(found -> expect(found.partition(), ResultStatistics::onRecovered)));
    }

    private void expect(PartitionLocation partition, BiConsumer<ResultStatistics, Integer> count) {
        ProducerId id = producers.apply(partition.name());
        ResultStatistics result = resultOf(id);
        count.accept(result, id.index());
        storedBytes.track(id.resultKey(), result);
        sizeCollector.expect(result, id.index(), partition.job().epoch(), partition.number());
    }

    public void onLost(List<LostPartition> partitions) {
        record Loss(ResultStatistics result, String worker, String cause) {}
        postUnlessClosing(() -> {
            Multiset<ResultStatistics> byResult = LinkedHashMultiset.create();
            Multiset<Loss> byCause = LinkedHashMultiset.create();
            for (LostPartition lost : partitions) {
                ResultStatistics result = resultOf(producers.apply(lost.name()));
                byResult.add(result);
                byCause.add(new Loss(result, lost.worker(), lost.cause()));
            }
            byResult.forEachEntry((result, count) -> statistics.addLoss(result, count, clock.millis()));
            byCause.forEachEntry((loss, count) -> events.onLost(loss.result, loss.worker, loss.cause, count));
        });
    }

    /** Completes on the loop once the record has the sizes of all commits so far, or workers have failed to answer. */
    public CompletableFuture<Void> measureAll() {
        CompletableFuture<Void> measured = new CompletableFuture<>();
        runInOrder(() -> {
            if (sizeCollector.isComplete()) {
                measured.complete(null);
            } else {
                afterNextRound.add(() -> measured.complete(null));
                advance();
            }
        });
        return measured;
    }

    /** Lets the result make room for newer ones, once the record is full. The job's totals go on counting it. */
    public void onResultReleased(String resultId, long resultKey) {
        postUnlessClosing(() -> statistics.release(resultId).ifPresent(result -> {
            storedBytes.untrack(resultKey);
            sizeCollector.forget(result);
        }));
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

    /** The master's log lines use the name from now on. */
    public void onName(String jobName) {
        job.setTitle(SafeText.quote(jobName) + " (" + jobId + ")");
        postUnlessClosing(() -> name = SafeText.clip(jobName, JobSummary.MAX_NAME_LENGTH));
    }

    /** Any state that is not final counts as running. */
    public void onState(JobState jobState) {
        postUnlessClosing(() -> {
            learnsEndState = true;
            if (jobState.hasEnded()) {
                close(jobState);
            }
        });
    }

    /** Ends the record. If the engine reports states and has reported no end, the job is suspended and may continue. */
    public void end() {
        postUnlessClosing(() -> {
            if (learnsEndState && started) {
                events.onSuspended();
            }
            close(learnsEndState ? JobState.RUNNING : JobState.ENDED);
        });
    }

    private void close(JobState last) {
        if (closing) {
            return;
        }
        closing = true;
        endTime = clock.millis();
        timeline.logChanges(endTime, true);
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

    private void post(Runnable event) {
        runInOrder(() -> {
            changed = true;
            event.run();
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
        timeline.logChanges(clock.millis(), closing);
        long now = loop.millis();
        if (!measuring && (!afterNextRound.isEmpty() || (!closed && now >= measureAt))) {
            measure();
        }
        if (started && (closed ? changed : now >= renewAt || (changed && now >= updateAt))) {
            changed = false;
            updateAt = now + UPDATE_MILLIS;
            renewAt = now + Math.min(MAX_RENEWAL_MILLIS, job.settings().leaseMillis() / 3);
            replicator.offer(statistics.toRecord(this::summarize, events.waitMillis(), this::diagnose));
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

    /** Puts this master's records and events after those of its predecessor, whose clock may have been ahead. */
    private void follow(JobSummary before) {
        // A higher token that is not in the future is a successor's, which must keep its precedence.
        if (before.fencingToken() > clock.millis()) {
            RunInfo own = runInfo;
            long token = Math.max(own.fencingToken(), before.fencingToken() + 1);
            runInfo = new RunInfo(own.run(), token, own.startTime(), own.cluster());
        }
        clock.set(Math.max(clock.millis(), before.updateTime()));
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

    private JobDiagnostics diagnose(List<ResultInfo> results) {
        return new JobDiagnostics(settings, results, timeline.events(), timeline.omitted(), statistics.resultNumbers());
    }

    /** Whether the last record is complete, and no request to store it is still open. */
    boolean isFlushed() {
        return closed && !measuring && !(started && changed) && !replicator.isBusy();
    }

    /** The last record is offered to unreachable workers for as long as the lease lasts. */
    boolean canBeForgotten() {
        boolean isDelivered = replicator.delivered && !changed && job.isFlushed();
        return closed && !measuring && (!started || isDelivered || loop.millis() >= forgetAt);
    }

    /** The job's last heartbeats come after its end, and may still bring a wait or a peak. */
    private final class Observer implements WorkerObserver {
        @Override
        public void onDelay(Delay delay) {
            events.onDelay(delay);
            changed = true;
        }

        @Override
        public void onResultBytes(long workerId, List<ResultBytes> sizes) {
            changed |= storedBytes.update(workerId, sizes);
        }

        @Override
        public void onUnreachable(WorkerRef worker, long millis, String problem) {
            // What the worker had may be made again elsewhere, and must not count twice.
            storedBytes.update(worker.id(), List.of());
            changed |= events.onUnreachable(worker, millis, problem);
        }
    }
}
