package io.dovetail.master.core.history;

import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobRecord.Loss;
import io.dovetail.api.history.JobRecord.Snapshots;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.JobSummary.Totals;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.history.SnapshotRecord.Progress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Holds a job's results, losses and snapshots, limited to what fits one message. For the loop only. */
final class JobStatistics {
    static final int MAX_RESULTS = 1000;
    static final int MAX_SIZES = 300_000;
    static final int MAX_LOSSES = 100;
    static final int MAX_SNAPSHOTS = 10;

    private final Map<String, ResultStatistics> byResult = new LinkedHashMap<>();
    private final Deque<Loss> losses = new ArrayDeque<>();
    private final List<SnapshotRecord> snapshots = new ArrayList<>();
    private long completed;
    private long failed;
    private long restored;

    /** Continues from a previous master's record. Call it before any other method. */
    void continueFrom(Optional<JobRecord> predecessors) {
        predecessors.ifPresent(before -> {
            before.results().forEach(result -> byResult.put(result.id(), new ResultStatistics(result)));
            losses.addAll(before.losses());
            snapshots.addAll(before.snapshots().history());
            completed = before.snapshots().completed();
            failed = before.snapshots().failed();
            restored = before.snapshots().restored();
        });
        restored++;
    }

    ResultStatistics resultOf(ProducerId producer, long now) {
        return byResult.computeIfAbsent(producer.result(), id -> new ResultStatistics(id, producer.vertex(), now));
    }

    int resultCount() {
        return Math.min(MAX_RESULTS, byResult.size());
    }

    void addLoss(ResultStatistics result, int partitions, long now) {
        result.onLost(partitions);
        losses.add(new Loss(now, result.id, partitions));
        if (losses.size() > MAX_LOSSES) {
            losses.removeFirst();
        }
    }

    /** Numbers a snapshot, and stores with it the progress of the first {@code results} results. */
    void addSnapshot(long triggerTime, long endTime, long bytes, String failure, int results) {
        List<Progress> progress = byResult.values().stream()
                .limit(results)
                .map(ResultStatistics::progress)
                .toList();
        SnapshotRecord added =
                new SnapshotRecord(completed + failed + 1, triggerTime, endTime, bytes, failure, progress);
        snapshots.add(added);
        if (added.hasFailed()) {
            failed++;
        } else {
            completed++;
        }
        // An old snapshot stays while it is the latest with its status.
        for (int i = snapshots.size() - MAX_SNAPSHOTS - 1; i >= 0; i--) {
            boolean hasFailed = snapshots.get(i).hasFailed();
            if (snapshots.stream().skip(i + 1L).anyMatch(later -> later.hasFailed() == hasFailed)) {
                snapshots.remove(i);
            }
        }
    }

    JobRecord toRecord(Function<Totals, JobSummary> summary) {
        List<ResultRecord> all =
                byResult.values().stream().map(ResultStatistics::toRecord).toList();
        Totals totals = new Totals(
                sum(all, ResultRecord::bytes),
                sum(all, ResultRecord::compressedBytes),
                sum(all, ResultRecord::lostPartitions),
                sum(all, ResultRecord::retries));
        List<ResultRecord> results = withSizesOfTheLargest(all.subList(0, resultCount()));
        Snapshots history = new Snapshots(completed, failed, restored, List.copyOf(snapshots));
        return new JobRecord(summary.apply(totals), results, List.copyOf(losses), history);
    }

    private static List<ResultRecord> withSizesOfTheLargest(List<ResultRecord> results) {
        Set<String> leftOut = new HashSet<>();
        List<ResultRecord> largestFirst = new ArrayList<>(results);
        largestFirst.sort(Comparator.comparingLong(ResultRecord::bytes).reversed());
        int remaining = MAX_SIZES;
        for (ResultRecord result : largestFirst) {
            if (result.sizes().length <= remaining) {
                remaining -= result.sizes().length;
            } else {
                leftOut.add(result.id());
            }
        }
        return results.stream()
                .map(result -> leftOut.contains(result.id()) ? result.withoutSizes() : result)
                .toList();
    }

    private static long sum(List<ResultRecord> results, ToLongFunction<ResultRecord> value) {
        return results.stream().mapToLong(value).sum();
    }
}
