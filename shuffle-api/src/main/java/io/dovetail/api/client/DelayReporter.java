package io.dovetail.api.client;

import io.dovetail.api.Durations;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.SafeText;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs a task's long waits for workers, and reports them and refusals for lack of space to the job's master. A task has
 * no connection to the master, so a worker forwards the reports. Confined to the client's loop.
 */
final class DelayReporter {
    private static final Logger LOG = LoggerFactory.getLogger(DelayReporter.class);

    /** A shorter wait is normal on a busy worker. */
    private static final long FIRST_REPORT_MILLIS = 2_000;

    private static final long REPORT_MILLIS = 5_000;
    private static final long FIRST_LOG_MILLIS = 10_000;
    private static final long LOG_MILLIS = 60_000;
    private static final int MAX_WORKERS_TRIED = 3;

    /** What a task waits for. {@code worker} is null if it knows none. */
    record Cause(JobDescriptor job, @Nullable Endpoint worker, String problem) {}

    private final ShuffleClient client;
    private final Delay.Kind kind;
    private final Map<Endpoint, Long> refusalReportedAt = new HashMap<>();

    /** Null for a stream that is no task's, such as a copy between workers. Nothing is reported then. */
    private @Nullable String task;

    private @Nullable Cause cause;
    private long waitedMillis;
    private long reportAt = FIRST_REPORT_MILLIS;
    private long logAt = FIRST_LOG_MILLIS;

    DelayReporter(ShuffleClient client, Delay.Kind kind) {
        this.client = client;
        this.kind = kind;
    }

    void start(String taskName) {
        task = SafeText.printable(taskName);
    }

    /** Adds time to the current wait. The whole wait counts against the worker that was its first cause. */
    void onWaiting(long millis, Supplier<Cause> causeNow) {
        waitedMillis += millis;
        if (task == null || (waitedMillis < reportAt && waitedMillis < logAt)) {
            return;
        }
        Cause latest = causeNow.get();
        Cause current = cause == null || Objects.equals(cause.worker, latest.worker) ? latest : cause;
        cause = current;
        if (waitedMillis >= reportAt) {
            reportAt += REPORT_MILLIS;
            report(kind, current, waitedMillis);
        }
        if (waitedMillis >= logAt) {
            logAt += LOG_MILLIS;
            LOG.warn(
                    "{} has waited {} for {}: {}",
                    task,
                    Durations.format(waitedMillis),
                    nameOf(current),
                    current.problem);
        }
    }

    /** Ends the current wait, if there is one. */
    void endWait() {
        if (cause != null) {
            report(kind, cause, waitedMillis);
            if (logAt > FIRST_LOG_MILLIS) {
                LOG.info("{} no longer waits for {}, after {}.", task, nameOf(cause), Durations.format(waitedMillis));
            }
        }
        cause = null;
        waitedMillis = 0;
        reportAt = FIRST_REPORT_MILLIS;
        logAt = FIRST_LOG_MILLIS;
    }

    private static String nameOf(Cause cause) {
        return cause.worker == null ? "a Dovetail worker" : "Dovetail worker " + cause.worker;
    }

    void onOutOfSpace(JobDescriptor job, Endpoint worker, Throwable refusal) {
        long now = client.loop().millis();
        Long reportedAt = refusalReportedAt.get(worker);
        if (task != null && (reportedAt == null || now - reportedAt >= REPORT_MILLIS)) {
            refusalReportedAt.put(worker, now);
            String problem = Failures.describe(refusal);
            // A quota that the tenant's other jobs have filled has the same reason as a full disk.
            boolean isQuota = RefusedException.is(refusal, Reason.OVER_QUOTA) || problem.contains(" quota");
            report(isQuota ? Delay.Kind.QUOTA : Delay.Kind.NO_SPACE, new Cause(job, worker, problem), 0);
        }
    }

    private void report(Delay.Kind what, Cause why, long millis) {
        String worker = why.worker == null ? "" : why.worker.toString();
        // The job's own workers are the ones that the master is sure to ask.
        Set<Endpoint> workers = new LinkedHashSet<>(why.job.workers());
        if (why.worker != null) {
            workers.add(why.worker);
        }
        if (why.job.workers().isEmpty()) {
            workers.addAll(client.locator.workersOf(why.job));
        }
        Iterator<Endpoint> candidates = workers.stream()
                .filter(each -> !client.health.isSuspect(each))
                .sorted(Comparator.comparing(each -> each.equals(why.worker)))
                .limit(MAX_WORKERS_TRIED)
                .toList()
                .iterator();
        send(
                new Delay(why.job.epoch(), what, worker, why.problem, millis, 0),
                client.loop().millis(),
                candidates);
    }

    private void send(Delay delay, long madeAt, Iterator<Endpoint> candidates) {
        if (!candidates.hasNext()) {
            return;
        }
        RpcCall<Done> call = new RpcCall<>(client.loop(), Done.class);
        call.answer().whenComplete((done, failure) -> {
            if (failure != null) {
                send(delay, madeAt, candidates);
            }
        });
        Consumer<Connection> onReady = connection -> {
            if (connection.has(Capability.DIAGNOSES_JOBS)) {
                call.send(connection, delay.withAge(client.loop().millis() - madeAt));
            } else {
                send(delay, madeAt, candidates);
            }
        };
        client.connect(candidates.next(), onReady, call::onFailure);
    }
}
