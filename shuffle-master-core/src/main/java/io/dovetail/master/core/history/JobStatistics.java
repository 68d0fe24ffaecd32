package io.dovetail.master.core.history;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.dovetail.api.SafeText;
import io.dovetail.api.history.JobDiagnostics;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobRecord.Loss;
import io.dovetail.api.history.JobRecord.Snapshots;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.JobSummary.Totals;
import io.dovetail.api.history.ResultInfo;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.history.SnapshotRecord.Progress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Holds a job's results, losses and snapshots, limited to what fits one message. For the loop only. */
final class JobStatistics {
    static final int MAX_RESULTS = 1000;
    static final int MAX_SIZES = 300_000;
    static final int MAX_LOSSES = 100;
    static final int MAX_SNAPSHOTS = 10;

    static final int MAX_NAME_LENGTH = 300;

    /** Once all names together are this long, later results keep only as much of their producer's as a label shows. */
    static final int MAX_NAMES_LENGTH = 150_000;

    private final Map<String, ResultStatistics> byResult = new LinkedHashMap<>();
    private final Map<String, Operators> operators = new HashMap<>();
    private final Deque<Loss> losses = new ArrayDeque<>();
    private final List<SnapshotRecord> snapshots = new ArrayList<>();
    /** The ids of the results that may be dropped, in the order of their release. */
    private final Set<String> released = new LinkedHashSet<>();

    private Totals dropped = new Totals(0, 0, 0, 0);
    private int lastNumber;
    private long completed;
    private long failed;
    private long restored;

    /** Continues from a previous master's record. Call it before any other method. */
    void continueFrom(Optional<JobRecord> predecessors) {
        predecessors.ifPresent(before -> {
            for (int i = 0; i < before.results().size(); i++) {
                ResultRecord result = before.results().get(i);
                byResult.put(result.id(), new ResultStatistics(++lastNumber, result, before.infoOf(i)));
            }
            losses.addAll(before.losses());
            snapshots.addAll(before.snapshots().history());
            completed = before.snapshots().completed();
            failed = before.snapshots().failed();
            restored = before.snapshots().restored();
        });
        restored++;
    }

    ResultStatistics resultOf(ProducerId producer, long now) {
        ResultStatistics result = byResult.get(producer.result());
        if (result == null) {
            result = new ResultStatistics(++lastNumber, producer.result(), producer.vertex(), now);
            byResult.put(result.id, result);
            applyNames(result);
        }
        released.remove(result.id);
        dropReleasedIfFull();
        return result;
    }

    /** Returns the result, unless it never had a partition. */
    Optional<ResultStatistics> release(String id) {
        operators.remove(id);
        Optional<ResultStatistics> result = Optional.ofNullable(byResult.get(id));
        result.ifPresent(known -> released.add(id));
        dropReleasedIfFull();
        return result;
    }

    private void dropReleasedIfFull() {
        for (Iterator<String> ids = released.iterator(); byResult.size() > MAX_RESULTS && ids.hasNext(); ids.remove()) {
            dropped = requireNonNull(byResult.remove(ids.next())).addTo(dropped);
        }
    }

    /** The numbers of the results in the record, or none while they are 1, 2, 3 and so on. */
    List<Long> resultNumbers() {
        return lastNumber == byResult.size()
                ? List.of()
                : byResult.values().stream()
                        .limit(MAX_RESULTS)
                        .map(result -> (long) result.number)
                        .toList();
    }

    /** Takes the operators by the id of their result. A result may be named before or after it is first used. */
    void name(Map<String, Operators> latest) {
        latest.forEach((id, names) -> {
            operators.put(id, names.clip(MAX_NAME_LENGTH));
            Optional.ofNullable(byResult.get(id)).ifPresent(this::applyNames);
        });
    }

    /** After a recovery, the engine may not have made a result's consumers again yet. */
    private void applyNames(ResultStatistics result) {
        Operators names = operators.get(result.id);
        if (names != null
                && names.consumers().size() >= result.operators.consumers().size()) {
            result.operators = names;
        }
    }

    private List<ResultInfo> resultInfos() {
        List<ResultInfo> infos = new ArrayList<>();
        long length = 0;
        for (ResultStatistics result : Iterables.limit(byResult.values(), MAX_RESULTS)) {
            length += result.operators.length();
            Operators shortened =
                    new Operators(SafeText.clip(result.operators.producer(), ResultInfo.LABEL_NAME_LENGTH), List.of());
            infos.add(result.toInfo(length <= MAX_NAMES_LENGTH ? result.operators : shortened));
        }
        return infos;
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

    JobRecord toRecord(
            Function<Totals, JobSummary> summary,
            long waitMillis,
            Function<List<ResultInfo>, JobDiagnostics> diagnostics) {
        Totals totals = new Totals(
                dropped.bytes(),
                dropped.compressedBytes(),
                dropped.lostPartitions(),
                dropped.retries(),
                waitMillis,
                dropped.localPartitions());
        for (ResultStatistics result : byResult.values()) {
            totals = result.addTo(totals);
        }
        List<ResultRecord> results = withSizesOfTheLargest(byResult.values().stream()
                .limit(MAX_RESULTS)
                .map(ResultStatistics::toRecord)
                .toList());
        Snapshots history = new Snapshots(completed, failed, restored, List.copyOf(snapshots));
        return new JobRecord(
                summary.apply(totals), results, List.copyOf(losses), history, diagnostics.apply(resultInfos()));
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
}
