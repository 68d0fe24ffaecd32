package io.dovetail.api.client;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.dovetail.api.Endpoint;
import io.dovetail.api.FailureDomains;
import io.dovetail.api.Failures;
import io.dovetail.api.wire.WriteMessages.Open;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Chooses the worker for a writer's next replica, and records each failure. Confined to the client's loop. */
final class WriteTargetSelector {
    private final ShuffleClient client;
    private final JobDescriptor job;
    private final int partition;
    private final List<Endpoint> planned;
    private final Map<Endpoint, Long> failedAt = new HashMap<>();
    private final Map<Endpoint, String> problems = new LinkedHashMap<>();

    WriteTargetSelector(ShuffleClient client, JobDescriptor job, int partition, List<Endpoint> planned) {
        this.client = client;
        this.job = job;
        this.partition = partition;
        this.planned = planned;
    }

    void onFailure(Endpoint worker, Throwable cause) {
        failedAt.put(worker, client.loop().millis());
        problems.put(worker, Failures.describe(cause));
    }

    /** A consumer reads all partitions from the same position in their lists of workers; see {@link ReadFailover}. */
    int mergeGroupOn(Endpoint worker) {
        return planned.contains(worker) ? planned.indexOf(worker) : Open.NO_MERGE_GROUP;
    }

    boolean hasFailed(Endpoint worker) {
        return failedAt.containsKey(worker);
    }

    /** Ignores fallback workers: silent ones take long to fail, and the master has recently reached the job's own. */
    boolean hasTriedAllJobWorkers() {
        return failedAt.keySet().containsAll(job.workers());
    }

    boolean isBackoffOver(Endpoint worker, long backoffMillis) {
        Long at = failedAt.get(worker);
        return at == null || client.loop().millis() - at >= backoffMillis;
    }

    /** Prefers an untried planned worker; then the one that failed least recently; then one in another zone. */
    Optional<Endpoint> next(Set<Endpoint> inUse, long backoffMillis) {
        for (Endpoint worker : planned) {
            if (!inUse.contains(worker) && !hasFailed(worker)) {
                return Optional.of(worker);
            }
        }
        // Until a worker fails, a job with fewer workers than replicas looks no further; the master adds new ones.
        boolean lookFurther = inUse.isEmpty() || !failedAt.isEmpty();
        List<Endpoint> others = new ArrayList<>(lookFurther ? client.locator.workersOf(job) : job.workers());
        planned.stream().filter(worker -> !others.contains(worker)).forEach(others::add);
        Collections.rotate(others, partition);
        Set<Endpoint> workerList = Set.copyOf(job.workers());
        return others.stream()
                .filter(worker -> !inUse.contains(worker) && isBackoffOver(worker, backoffMillis))
                .min(Comparator.<Endpoint>comparingLong(worker -> failedAt.getOrDefault(worker, Long.MIN_VALUE))
                        .thenComparing(client.health::isSuspect)
                        .thenComparingInt(worker -> overlap(worker, inUse))
                        .thenComparing(worker -> !workerList.contains(worker)));
    }

    /** A worker that is known only from the operator's list may be in any zone, so it counts as sharing each zone. */
    private static int overlap(Endpoint worker, Set<Endpoint> inUse) {
        boolean hasZone = !worker.zone().isEmpty();
        return inUse.stream()
                .mapToInt(used -> FailureDomains.overlap(used, hasZone ? worker : worker.withZone(used.zone())))
                .sum();
    }

    /** The worker that failed first, with its latest problem. */
    DelayReporter.Cause firstFailure() {
        Endpoint worker = Iterables.getFirst(problems.keySet(), null);
        if (worker == null) {
            return new DelayReporter.Cause(job, null, "no name in dovetail.workers resolves");
        }
        boolean isRestarting = client.health.isAnyRestarting(List.of(worker));
        return new DelayReporter.Cause(
                job, worker, isRestarting ? WorkerHealth.RESTARTING : requireNonNull(problems.get(worker)));
    }

    /** Lists every address that was tried, with its problem. */
    String describeFailures() {
        Map<Object, String> all = new LinkedHashMap<>(problems);
        all.putAll(client.locator.unresolved(job));
        return Failures.list(all);
    }
}
