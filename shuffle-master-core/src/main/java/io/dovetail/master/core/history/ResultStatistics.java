package io.dovetail.master.core.history;

import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord.Progress;
import io.dovetail.api.wire.HistoryMessages.Sum;
import java.util.Arrays;
import org.roaringbitmap.RoaringBitmap;

/** The running figures of one result. For the loop only. */
final class ResultStatistics {
    private final String id;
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

    /** Continues from a predecessor's record. */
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

    String id() {
        return id;
    }

    void onPlaced(int producer, int ofProducers) {
        producers = Math.max(producers, ofProducers);
        if (!placed.checkedAdd(producer)) {
            retries++;
        }
    }

    /** A predecessor placed it, though perhaps after its last record. */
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
        // Sizes that a predecessor's record left out stay out, since they would cover only some producers.
        boolean hasSizes = sizes.length == subpartitions;
        subpartitions = Math.max(subpartitions, sum.sizes().length);
        if (hasSizes) {
            // A new array, since records that are on their way share the old one.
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
