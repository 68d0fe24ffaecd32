package io.dovetail.master.core.history;

import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord.Progress;
import io.dovetail.api.wire.HistoryMessages.Sum;
import java.util.Arrays;
import org.roaringbitmap.RoaringBitmap;

/** Accumulates the counts and sizes of one result. For the loop only. */
final class ResultStatistics {
    final String id;
    private final String vertex;
    private final long startTime;
    private final RoaringBitmap placed = new RoaringBitmap();
    private final RoaringBitmap measured = new RoaringBitmap();
    private int producers;
    private int subpartitions;
    private long bytes;
    private long compressedBytes;
    private long lostPartitions;
    private long retries;
    private long[] sizes = new long[0];

    ResultStatistics(String id, String vertex, long startTime) {
        this.id = id;
        this.vertex = vertex;
        this.startTime = startTime;
    }

    ResultStatistics(ResultRecord before) {
        this(before.id(), before.vertex(), before.startTime());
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

    void onPlaced(int producer, int ofProducers) {
        producers = Math.max(producers, ofProducers);
        if (!placed.checkedAdd(producer)) {
            retries++;
        }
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
