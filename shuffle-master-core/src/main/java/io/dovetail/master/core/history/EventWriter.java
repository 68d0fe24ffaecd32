package io.dovetail.master.core.history;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import io.dovetail.api.Durations;
import io.dovetail.api.Engine;
import io.dovetail.api.history.EventType;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.master.core.history.Timeline.Subject;
import io.dovetail.master.core.model.WorkerRef;
import java.time.InstantSource;
import java.util.Optional;

/** Puts what happens to a job into words for its timeline, and sums its waits. For the loop only. */
final class EventWriter {
    /** A shorter outage is a broken connection, which tasks hardly notice. */
    private static final long MIN_OUTAGE_MILLIS = 2_000;

    private static final int MAX_OPEN_WAITS = 1000;

    private final Timeline timeline;
    private final InstantSource clock;
    private final Engine engine;
    private final RangeSet<Long> waits = TreeRangeSet.create();
    private long earlierWaitMillis;

    EventWriter(Timeline timeline, InstantSource clock, Engine engine) {
        this.engine = engine;
        this.timeline = timeline;
        this.clock = clock;
    }

    /** The time during which at least one task waited for a worker. */
    long waitMillis() {
        return earlierWaitMillis
                + waits.asRanges().stream().mapToLong(EventWriter::lengthOf).sum();
    }

    private static long lengthOf(Range<Long> wait) {
        return wait.upperEndpoint() - wait.lowerEndpoint();
    }

    void onTakeover(Optional<JobRecord> before) {
        String message = "Another JobManager recovered the job";
        if (before.isPresent()) {
            timeline.continueFrom(before.get().diagnostics());
            earlierWaitMillis += before.get().summary().totals().waitMillis();
            long silence = Math.max(0, clock.millis() - before.get().summary().updateTime());
            message += ", " + Durations.format(silence) + " after the last word from the previous one";
        }
        add(EventType.RECOVERY, "", message + ".");
    }

    void onSuspended() {
        add(EventType.RECOVERY, "", "The JobManager suspended the job, because it shut down or lost its leadership.");
    }

    void onDelay(Delay delay) {
        long end = clock.millis() - delay.ageMillis();
        String worker = delay.worker().isEmpty() ? "any worker" : "worker " + delay.worker();
        String cause = sentenceEnd(delay.cause());
        if (!delay.kind().isWait()) {
            EventType type = delay.kind() == Delay.Kind.QUOTA ? EventType.QUOTA : EventType.NO_SPACE;
            String message = "Worker " + delay.worker() + " refused data: " + cause;
            timeline.count(new Subject(type, delay.worker(), "", ""), end, 1, count -> message);
            return;
        }
        String purpose = delay.kind() == Delay.Kind.READ_WAIT ? " to read from " : " to write to ";
        long start = end - delay.millis();
        timeline.span(
                new Subject(EventType.WAIT, delay.worker(), "", purpose),
                start,
                end,
                millis -> "Tasks waited " + Durations.format(millis) + purpose + worker + ": " + cause);
        waits.add(Range.closedOpen(start, end));
        if (waits.asRanges().size() > MAX_OPEN_WAITS) {
            Range<Long> oldest = waits.asRanges().iterator().next();
            earlierWaitMillis += lengthOf(oldest);
            waits.remove(oldest);
        }
    }

    /** Returns whether the outage is long enough to be recorded. */
    boolean onUnreachable(WorkerRef worker, long millis, String problem) {
        if (millis < MIN_OUTAGE_MILLIS) {
            return false;
        }
        String address = worker.advertised().toString();
        long now = clock.millis();
        timeline.span(
                new Subject(EventType.OUTAGE, address, "", ""),
                now - millis,
                now,
                whole -> "The " + engine.master + " could not reach worker " + address + " for "
                        + Durations.format(whole) + ": " + sentenceEnd(problem));
        return true;
    }

    void onLost(ResultStatistics result, String worker, String cause, int partitions) {
        timeline.count(
                new Subject(EventType.LOSS, worker, result.id, cause),
                clock.millis(),
                partitions,
                count -> (count == 1 ? "1 partition of " : count + " partitions of ")
                        + result.label()
                        + (count == 1 ? " was lost: " : " were lost: ")
                        + sentenceEnd(cause));
    }

    void onRerun(ResultStatistics result) {
        timeline.count(
                new Subject(EventType.RERUN, "", result.id, ""),
                clock.millis(),
                1,
                count -> "Producers of " + result.label() + " started "
                        + (count == 1 ? "1 more attempt." : count + " more attempts."));
    }

    void onTaskFailed(String operators, String cause) {
        timeline.count(
                new Subject(EventType.FAILURE, "", "", operators),
                clock.millis(),
                1,
                count -> count == 1
                        ? "A task of " + operators + " failed: " + sentenceEnd(cause)
                        : "Tasks of " + operators + " failed " + count + " times, last with: " + sentenceEnd(cause));
    }

    void onJobFailed(String cause) {
        add(EventType.FAILURE, "", "The job failed: " + sentenceEnd(cause));
    }

    void onFallback(ResultStatistics result, String cause) {
        add(
                EventType.FALLBACK,
                result.id,
                result.label() + " falls back to the local shuffle, because no worker can take its data. "
                        + sentenceEnd(cause));
    }

    void add(EventType type, String result, String message) {
        timeline.add(type, result, clock.millis(), message);
    }

    private static String sentenceEnd(String text) {
        return text.endsWith(".") ? text : text + ".";
    }
}
