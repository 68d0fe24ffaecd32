package io.dovetail.master.core.history;

import io.dovetail.api.history.JobSummary.Totals;
import io.dovetail.api.history.ResultInfo;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord.Progress;
import io.dovetail.api.wire.HistoryMessages.Sum;
import java.util.Arrays;
import org.roaringbitmap.RoaringBitmap;

/** Accumulates the counts and sizes of one result. For the loop only. */
final class ResultStatistics {
    final String id;
    final int number;
    private final String vertex;
    private final long startTime;
    private final RoaringBitmap placed = new RoaringBitmap();
    private final RoaringBitmap measured = new RoaringBitmap();
    Operators operators = Operators.UNKNOWN;
    private long peakStoredBytes;
    private long localPartitions;
    private int producers;
    private int subpartitions;
    private long bytes;
    private long compressedBytes;
    private long lostPartitions;
    private long retries;
    private long[] sizes = new long[0];

    ResultStatistics(int number, String id, String vertex, long startTime) {
        this.number = number;
        this.id = id;
        this.vertex = vertex;
        this.startTime = startTime;
    }

    ResultStatistics(int number, ResultRecord before, ResultInfo info) {
        this(number, before.id(), before.vertex(), before.startTime());
        operators = new Operators(info.producerName(), info.consumerNames());
        peakStoredBytes = info.peakStoredBytes();
        localPartitions = info.localPartitions();
        placed.or(before.placed());
        measured.or(before.measured());
        producers = before.producers();
        subpartitions = before.subpartitions();
        bytes = before.bytes();
        compressedBytes = before.compressedBytes();
        lostPartitions = before.lostPartitions();
        retries = before.retries();
        sizes = before.sizes();
    }

    String label() {
        return ResultInfo.label(number, operators.producer(), vertex);
    }

    /** Returns whether the producer has had an attempt before. */
    boolean onPlaced(int producer, int ofProducers) {
        producers = Math.max(producers, ofProducers);
        boolean isRetry = !placed.checkedAdd(producer);
        retries += isRetry ? 1 : 0;
        return isRetry;
    }

    void onPlacedLocally() {
        localPartitions++;
    }

    /** Takes what the workers hold now, and returns whether that is a new peak. */
    boolean onStored(long storedBytes) {
        boolean isPeak = storedBytes > peakStoredBytes;
        peakStoredBytes = Math.max(peakStoredBytes, storedBytes);
        return isPeak;
    }

    Totals addTo(Totals sum) {
        return new Totals(
                sum.bytes() + bytes,
                sum.compressedBytes() + compressedBytes,
                sum.lostPartitions() + lostPartitions,
                sum.retries() + retries,
                sum.waitMillis(),
                sum.localPartitions() + localPartitions);
    }

    ResultInfo toInfo(Operators names) {
        return new ResultInfo(names.producer(), names.consumers(), peakStoredBytes, localPartitions);
    }

    /** A previous master placed the partition, perhaps after it stored its last record. */
    void onRecovered(int producer) {
        producers = Math.max(producers, producer + 1);
        placed.add(producer);
    }

    void onLost(int partitions) {
        lostPartitions += partitions;
    }

    boolean isMeasured(int producer) {
        return measured.contains(producer);
    }

    void add(RoaringBitmap ofProducers, Sum sum) {
        // If a previous master's record left the sizes out, they stay out, as they would cover only some producers.
        boolean hasSizes = sizes.length == subpartitions;
        subpartitions = Math.max(subpartitions, sum.sizes().length);
        if (hasSizes) {
            // The array is copied, since records that are being sent share the old one.
            sizes = Arrays.copyOf(sizes, subpartitions);
            for (int i = 0; i < sum.sizes().length; i++) {
                sizes[i] += sum.sizes()[i];
            }
        }
        measured.or(ofProducers);
        bytes += Arrays.stream(sum.sizes()).sum();
        compressedBytes += sum.compressedBytes();
    }

    Progress progress() {
        return new Progress(measured.getCardinality(), compressedBytes);
    }

    ResultRecord toRecord() {
        placed.runOptimize();
        measured.runOptimize();
        return new ResultRecord(
                id,
                vertex,
                startTime,
                producers,
                placed.clone(),
                measured.clone(),
                subpartitions,
                bytes,
                compressedBytes,
                lostPartitions,
                retries,
                sizes);
    }
}
