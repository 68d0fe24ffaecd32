package io.dovetail.worker.store;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.Block;
import io.dovetail.api.net.Transport;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes a {@link MergedSegment}. It merges the first spills of all members, then the second ones, and so on, which
 * keeps each member's blocks in order for any range of subpartitions.
 *
 * <p>The steps run one at a time on disk threads, and free their own buffers. Each merges as many subpartitions as fit
 * the disk's merge memory, with one read for each member. The merges of different jobs alternate step by step.
 */
final class MergeTask {
    private static final Logger LOG = LoggerFactory.getLogger(MergeTask.class);
    private static final int READ_BYTES = 256 * 1024;

    private final PartitionStore store;
    private final MergedSegment mergedSegment;
    private final Disk disk;
    private final SegmentWriter writer;
    private final List<Member> members;

    /** The bytes of each lane in the current spills. Lane 0 is the broadcast, and subpartition s is lane s + 1. */
    private final long[] laneBytes;

    private int nextLane;

    MergeTask(PartitionStore store, MergedSegment mergedSegment) {
        this.store = store;
        this.mergedSegment = mergedSegment;
        this.disk = mergedSegment.disk;
        PartitionSpec spec = mergedSegment.members.get(0).spec();
        this.writer = new SegmentWriter(mergedSegment.segment, spec);
        this.members = mergedSegment.members.stream().map(Member::new).toList();
        this.laneBytes = new long[spec.subpartitions() + 1];
        this.nextLane = laneBytes.length;
    }

    void start() {
        disk.mergeMemory.acquire(disk.mergeBytes, () -> disk.io.execute(this::runStep));
    }

    private void runStep() {
        try {
            if (mergedSegment.isDropped()) {
                mergedSegment.merged.cancel(false);
            } else if (nextLane < laneBytes.length || beginSpills()) {
                mergeLanes();
                start();
            } else {
                mergedSegment.merged.complete(writer.finish(0, new long[0], 0));
            }
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            if (!mergedSegment.isDropped()) {
                LOG.warn("Cannot merge {} partitions, so they are read one by one: {}", members.size(), e.toString());
                store.invalidate(mergedSegment);
            }
            mergedSegment.merged.completeExceptionally(e);
        } finally {
            disk.mergeSteps.incrementAndGet();
            disk.mergeMemory.release(disk.mergeBytes);
        }
    }

    /** Returns false if no member has a spill left. */
    private boolean beginSpills() throws IOException {
        Arrays.fill(laneBytes, 0);
        nextLane = 0;
        boolean any = false;
        for (Member member : members) {
            any |= member.beginSpill();
        }
        return any;
    }

    private void mergeLanes() throws IOException {
        int first = nextLane;
        long bytes = laneBytes[nextLane++];
        while (nextLane < laneBytes.length && bytes + laneBytes[nextLane] <= disk.mergeBytes) {
            bytes += laneBytes[nextLane++];
        }
        if (bytes > disk.mergeBytes) {
            // A single lane that exceeds the memory needs no sorting.
            readLanes(this::append);
        } else if (bytes > 0) {
            sortAndAppend(first, (int) bytes);
        }
    }

    private void sortAndAppend(int firstLane, int bytes) throws IOException {
        int[] fill = new int[nextLane - firstLane];
        for (int i = 1; i < fill.length; i++) {
            fill[i] = fill[i - 1] + (int) laneBytes[firstLane + i - 1];
        }
        ByteBuf sorted = Transport.BUFFERS.directBuffer(bytes, bytes);
        try {
            readLanes(blocks -> {
                for (int at = 0; at < blocks.writerIndex(); at += Block.length(blocks, at)) {
                    int lane = Block.subpartition(blocks, at) + 1 - firstLane;
                    sorted.setBytes(fill[lane], blocks, at, Block.length(blocks, at));
                    fill[lane] += Block.length(blocks, at);
                }
            });
            append(sorted.writerIndex(bytes));
        } finally {
            sorted.release();
        }
    }

    private interface BlockSink {
        void accept(ByteBuf blocks) throws IOException;
    }

    private void readLanes(BlockSink sink) throws IOException {
        ByteBuf scratch = Transport.BUFFERS.directBuffer(READ_BYTES + Block.MAX_BYTES);
        try {
            for (Member member : members) {
                while (member.readBefore(nextLane, scratch.clear())) {
                    sink.accept(scratch);
                    // A skewed lane can take minutes, and the waiting readers must see progress.
                    disk.mergeSteps.incrementAndGet();
                    if (mergedSegment.isDropped()) {
                        throw new CancellationException();
                    }
                }
            }
        } finally {
            scratch.release();
        }
    }

    /** An index entry covers at most the size of a block, which bounds how far a read can exceed its credit. */
    private void append(ByteBuf blocks) throws IOException {
        mergedSegment.allocate(blocks.readableBytes());
        writer.write(blocks.nioBuffer());
        int entryStart = 0;
        for (int at = 0; at < blocks.writerIndex(); ) {
            int subpartition = Block.subpartition(blocks, at);
            at += Block.length(blocks, at);
            if (at == blocks.writerIndex()
                    || Block.subpartition(blocks, at) != subpartition
                    || at + Block.length(blocks, at) - entryStart > Block.MAX_BYTES) {
                writer.index(subpartition, at - entryStart);
                entryStart = at;
            }
        }
    }

    private final class Member {
        final StoredPartition partition;
        int nextBlock;
        int spillEnd;

        Member(StoredPartition partition) {
            this.partition = partition;
        }

        boolean beginSpill() throws IOException {
            int previous = Block.BROADCAST;
            while (spillEnd < partition.blocks()) {
                IndexPage page = store.indexes.page(partition, spillEnd / IndexPage.BLOCKS);
                for (int i = spillEnd % IndexPage.BLOCKS; i < page.size(); i++, spillEnd++) {
                    if (page.subpartition(i) < previous) {
                        return true;
                    }
                    previous = page.subpartition(i);
                    laneBytes[previous + 1] += page.offset(i + 1) - page.offset(i);
                }
            }
            return spillEnd > nextBlock;
        }

        /** Reads and verifies the next blocks of the spill. Returns false if none is left below this lane. */
        boolean readBefore(int lane, ByteBuf target) throws IOException {
            if (nextBlock == spillEnd) {
                return false;
            }
            IndexPage page = store.indexes.page(partition, nextBlock / IndexPage.BLOCKS);
            int from = nextBlock % IndexPage.BLOCKS;
            int to = from;
            int end = Math.min(page.size(), from + spillEnd - nextBlock);
            while (to < end && page.subpartition(to) + 1 < lane && page.offset(to) - page.offset(from) < READ_BYTES) {
                to++;
                nextBlock++;
            }
            if (to == from) {
                return false;
            }
            int length = (int) (page.offset(to) - page.offset(from));
            long position = partition.entry.dataStart() + page.offset(from);
            disk.files.read(partition.segment.data, target.nioBuffer(0, length), position);
            if (!partition.areValidBlocks(target.writerIndex(length))) {
                throw new DamagedFileException(partition.segment.data, "a block has a bad checksum");
            }
            // The lanes were sized from the index and are filled from the block headers, so the two must agree.
            for (int i = from, at = 0; i < to; at += Block.length(target, at), i++) {
                if (Block.subpartition(target, at) != page.subpartition(i)
                        || Block.length(target, at) != page.offset(i + 1) - page.offset(i)) {
                    throw new DamagedFileException(partition.segment.index, "it does not match the blocks");
                }
            }
            return true;
        }
    }
}
