package io.dovetail.worker.store;

import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A range of subpartitions of one partition, in the order in which its blocks were written. */
final class PartitionScan implements Scan {
    private final IndexCache indexes;
    private final StoredPartition partition;
    private final int first;
    private final int last;
    private int nextBlock;

    PartitionScan(IndexCache indexes, StoredPartition partition, int first, int last, int fromBlock) {
        this.indexes = indexes;
        this.partition = partition;
        this.first = first;
        this.last = last;
        this.nextBlock = fromBlock;
    }

    @Override
    public Disk disk() {
        return partition.disk();
    }

    @Override
    public List<StoredPartition> partitions() {
        return List.of(partition);
    }

    @Override
    public void onFailure(PartitionStore store, IOException cause) {
        store.onReadFailed(partition, cause);
    }

    @Override
    public @Nullable Span next(int bytes) throws IOException {
        if (last >= partition.spec().subpartitions()) {
            throw new RefusedException(Reason.INVALID, partition + " has no subpartition " + last);
        }
        while (nextBlock < partition.blocks()) {
            int pageStart = nextBlock - nextBlock % IndexPage.BLOCKS;
            IndexPage page = indexes.page(partition, nextBlock / IndexPage.BLOCKS);
            int from = page.nextMatch(nextBlock - pageStart, first, last);
            int to = from;
            while (to < page.size() && page.matches(to, first, last) && page.offset(to) - page.offset(from) < bytes) {
                to++;
            }
            nextBlock = pageStart + (to == from ? to : page.nextMatch(to, first, last));
            if (to > from) {
                return new Span(partition.segment().data, partition.entry().dataStart() + page.offset(from), (int)
                        (page.offset(to) - page.offset(from)));
            }
        }
        return null;
    }
}
