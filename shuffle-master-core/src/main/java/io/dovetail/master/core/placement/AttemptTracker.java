package io.dovetail.master.core.placement;

import com.google.common.collect.Sets;
import io.dovetail.api.client.JobCannotRunException;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import io.dovetail.master.core.tracking.ReplicaTracker;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.roaringbitmap.RoaringBitmap;

/**
 * Tracks the attempts at each uncommitted output, and decides when another attempt would fail in the same way. A task
 * cannot decide that, since its failure may be specific to its host. For the loop only.
 */
public final class AttemptTracker {
    private static final int MAX_FAILURES = 3;

    /** This is longer than an engine waits before it retries a task. */
    private static final long FORGET_MILLIS = 600_000;

    private static final class Output {
        final Object key;
        final List<Integer> partitions = new ArrayList<>(1);
        long firstPlacedAt;
        long liveAt;
        Set<Integer> overflowed = Set.of();
        Set<RegisteredWorker> fullWorkers = Set.of();
        String overflow = "";
        int withoutWorker;
        long withoutWorkerSince;

        Output(Object key) {
            this.key = key;
        }
    }

    /** A worker's latest refusal of the job's data for lack of space or quota. */
    private record Refusal(long time, String cause) {}

    private final WorkerRegistry registry;
    private final ReplicaTracker tracker;
    private final Map<Object, Output> byKey = new HashMap<>();
    private final Map<Integer, Output> byPartition = new HashMap<>();
    private final Map<String, Refusal> refusalsByWorker = new HashMap<>();
    private long hadWorkerAt;

    public AttemptTracker(ReplicaTracker tracker) {
        this.registry = tracker.registry;
        this.tracker = tracker;
    }

    /** The workers on which earlier attempts ran out of space. */
    public Set<RegisteredWorker> workersToAvoid(Object key) {
        Output output = byKey.get(key);
        return output == null ? Set.of() : output.fullWorkers;
    }

    /** Throws if the next attempt is bound to fail. A job with finished work waits until its lease expires. */
    public void checkNext(Object key, boolean hasWorker, boolean hasFinishedWork) throws JobCannotRunException {
        Output output = byKey.get(key);
        if (output == null) {
            return;
        }
        if (output.overflowed.size() >= MAX_FAILURES) {
            throw new JobCannotRunException("The output of one task did not fit on Dovetail's workers in "
                    + MAX_FAILURES + " attempts, so the job ends. " + output.overflow);
        }
        long millis = registry.now() - output.withoutWorkerSince;
        boolean mustFail = !hasWorker
                && hadWorkerAt <= output.withoutWorkerSince
                && output.withoutWorker >= MAX_FAILURES
                && millis >= MAX_FAILURES * 2 * tracker.settings.waitMillis()
                && (!hasFinishedWork || registry.now() - hadWorkerAt > tracker.settings.leaseMillis());
        if (mustFail) {
            throw new JobCannotRunException("No Dovetail worker has taken partitions for " + millis / 1000
                    + " s, as both the " + registry.client.engine().master + " and "
                    + output.withoutWorker + " attempts of one task found, so the job ends."
                    + " Check that workers run at the addresses in dovetail.workers " + registry.discovery.names
                    + " and have free space. Tried: " + tracker.monitored.describeProblems());
        }
    }

    /** Says why none of the usable workers is likely to have space for the next attempt, if that is so. */
    public Optional<String> lackOfSpace(Object key, Collection<RegisteredWorker> usable) {
        Output output = byKey.get(key);
        if (output == null || usable.isEmpty()) {
            return Optional.empty();
        }
        if (output.overflowed.size() >= MAX_FAILURES || output.fullWorkers.containsAll(usable)) {
            return Optional.of(output.overflow);
        }
        String cause = "";
        for (RegisteredWorker worker : usable) {
            Refusal refusal = refusalsByWorker.get(worker.toString());
            if (refusal == null || refusal.time < output.firstPlacedAt) {
                return Optional.empty();
            }
            cause = "Worker " + worker + ": " + refusal.cause;
        }
        return Optional.of(cause);
    }

    public void onRefused(String worker, String cause) {
        refusalsByWorker.put(worker, new Refusal(registry.now(), cause));
    }

    public void onPlaced(Object key, int partition, boolean hasWorker) {
        Output output = byKey.computeIfAbsent(key, Output::new);
        output.firstPlacedAt = output.partitions.isEmpty() ? registry.now() : output.firstPlacedAt;
        output.partitions.add(partition);
        output.liveAt = registry.now();
        byPartition.put(partition, output);
        if (hasWorker) {
            output.withoutWorker = 0;
        } else if (output.withoutWorker == 0 || hadWorkerAt > output.withoutWorkerSince) {
            output.withoutWorker = 1;
            output.withoutWorkerSince = registry.now();
        } else {
            output.withoutWorker++;
        }
    }

    public void onOverflow(RegisteredWorker worker, Overflow overflow) {
        Output output = byPartition.get(overflow.partition());
        if (output != null) {
            output.overflowed =
                    Sets.union(output.overflowed, Set.of(overflow.partition())).immutableCopy();
            output.fullWorkers = Sets.union(output.fullWorkers, Set.of(worker)).immutableCopy();
            output.overflow = overflow.cause();
        }
    }

    /** Forgets the outputs of which these partitions were attempts. */
    public void forget(RoaringBitmap partitions) {
        for (int partition : partitions) {
            Output output = byPartition.get(partition);
            if (output != null) {
                byKey.remove(output.key);
                output.partitions.forEach(byPartition::remove);
            }
        }
    }

    public void reconcile(boolean hasWorker) {
        hadWorkerAt = hasWorker ? registry.now() : hadWorkerAt;
        byKey.values().removeIf(this::forgetIfOver);
        refusalsByWorker.values().removeIf(refusal -> registry.now() - refusal.time > FORGET_MILLIS);
    }

    private boolean forgetIfOver(Output output) {
        boolean isCommitted = false;
        for (int partition : output.partitions) {
            isCommitted |= tracker.table.everCommitted.contains(partition);
            output.liveAt = tracker.table.live.contains(partition) ? registry.now() : output.liveAt;
        }
        boolean isOver = isCommitted || registry.now() - output.liveAt > FORGET_MILLIS;
        if (isOver) {
            output.partitions.forEach(byPartition::remove);
        }
        return isOver;
    }
}
