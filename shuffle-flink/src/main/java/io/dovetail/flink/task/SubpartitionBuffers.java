package io.dovetail.flink.task;

import com.google.common.primitives.Ints;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.runtime.io.network.buffer.BufferPool;

/**
 * Groups records by lane (a subpartition, or the broadcast) without sorting them. Flink's network buffers are cut into
 * small pages, and each lane is a chain of pages, so adding a record is one copy to the lane's tail. {@link #close}
 * returns the buffers to the pool. For the task's thread only.
 */
final class SubpartitionBuffers implements AutoCloseable {
    private static final int NONE = -1;
    private static final int MIN_PAGE_BYTES = 64;

    /** The lanes' open pages together should stay in the processor's cache. */
    private static final int OPEN_PAGES_BYTES = 2 << 20;

    /** Takes a lane's bytes in order, a block's worth at a time. */
    interface Drain {
        void accept(int lane, ByteBuffer content) throws IOException;
    }

    private final BufferPool pool;
    private final int segmentShift;
    private final int segmentMask;

    /** Each lane's first page. */
    private final int[] heads;

    /** Each lane's next write address. It is on a page boundary if the last page is full, or if there is none. */
    private final int[] tails;

    private MemorySegment[] segments = new MemorySegment[16];
    private int segmentCount;
    private int[] nextPages = new int[256];
    private int pageShift;
    private int pageMask;
    private int usedPages;

    /** Takes the pool's guaranteed buffers now, so that writing can always make progress. */
    SubpartitionBuffers(BufferPool pool, int segmentBytes, int lanes) throws IOException {
        this.pool = pool;
        this.segmentShift = Integer.numberOfTrailingZeros(segmentBytes);
        this.segmentMask = segmentBytes - 1;
        this.heads = new int[lanes];
        this.tails = new int[lanes];
        Arrays.fill(heads, NONE);
        boolean ready = false;
        try {
            // The pool does not count what reserveSegments() takes, and would hand out as many again.
            while (segmentCount < pool.getNumberOfRequiredMemorySegments()) {
                add(pool.requestMemorySegmentBlocking());
            }
            ready = true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for network buffers");
        } finally {
            if (!ready) {
                shrinkTo(0);
            }
        }
        choosePageSize();
    }

    /** Pages that lanes leave half empty waste a quarter of the memory at most, unless memory is very short. */
    private void choosePageSize() {
        long capacity = (long) pool.getNumBuffers() << segmentShift;
        long bytes = Math.min(OPEN_PAGES_BYTES, capacity / 4) / heads.length;
        int pageBytes = Integer.highestOneBit((int) Math.max(MIN_PAGE_BYTES, Math.min(segmentMask + 1, bytes)));
        pageShift = Integer.numberOfTrailingZeros(pageBytes);
        pageMask = pageBytes - 1;
    }

    /** Takes the whole record, or returns false and takes none of it. */
    boolean tryAppend(int lane, ByteBuffer record) {
        int length = record.remaining();
        int tail = tails[lane];
        if (length > (-tail & pageMask)) {
            return tryAppendAcrossPages(lane, record);
        }
        if (length > 0) {
            segments[tail >>> segmentShift].put(tail & segmentMask, record, length);
            tails[lane] = tail + length;
        }
        return true;
    }

    private boolean tryAppendAcrossPages(int lane, ByteBuffer record) {
        int tail = tails[lane];
        long needed = ((long) usedPages << pageShift) + record.remaining() - (-tail & pageMask);
        if (needed > (long) pool.getMaxNumberOfMemorySegments() << segmentShift) {
            return false;
        }
        while (needed > (long) segmentCount << segmentShift) {
            if (!tryToGrow()) {
                return false;
            }
        }
        while (record.hasRemaining()) {
            if ((tail & pageMask) == 0) {
                tail = addPage(lane, tail);
            }
            int length = Math.min(record.remaining(), pageMask + 1 - (tail & pageMask));
            segments[tail >>> segmentShift].put(tail & segmentMask, record, length);
            tail += length;
        }
        tails[lane] = tail;
        return true;
    }

    private int addPage(int lane, int tail) {
        int page = usedPages++;
        nextPages = Ints.ensureCapacity(nextPages, usedPages, usedPages);
        if (heads[lane] == NONE) {
            heads[lane] = page;
        } else {
            nextPages[(tail - 1) >>> pageShift] = page;
        }
        return page << pageShift;
    }

    private boolean tryToGrow() {
        MemorySegment segment = pool.requestMemorySegment();
        if (segment != null) {
            add(segment);
        }
        return segment != null;
    }

    private void add(MemorySegment segment) {
        if (segmentCount == segments.length) {
            segments = Arrays.copyOf(segments, 2 * segmentCount);
        }
        segments[segmentCount++] = segment;
    }

    boolean isEmpty() {
        return usedPages == 0;
    }

    /** An upper bound of the buffered bytes. */
    int usedBytes() {
        return usedPages << pageShift;
    }

    /** Empties the buffer lane by lane, through {@code block}, and gives back memory that other tasks now need. */
    void drain(ByteBuffer block, Drain drain) throws IOException {
        for (int lane = 0; lane < heads.length; lane++) {
            if (heads[lane] != NONE) {
                drainLane(lane, block.clear(), drain);
                heads[lane] = NONE;
                tails[lane] = 0;
            }
        }
        usedPages = 0;
        shrinkTo(pool.getNumBuffers());
        choosePageSize();
    }

    private void drainLane(int lane, ByteBuffer block, Drain drain) throws IOException {
        int lastPage = (tails[lane] - 1) >>> pageShift;
        for (int page = heads[lane]; ; page = nextPages[page]) {
            int at = page << pageShift;
            int end = page == lastPage ? tails[lane] : at + pageMask + 1;
            while (at < end) {
                if (!block.hasRemaining()) {
                    drain.accept(lane, block.flip());
                    block.clear();
                }
                int length = Math.min(end - at, block.remaining());
                segments[at >>> segmentShift].get(at & segmentMask, block, length);
                at += length;
            }
            if (page == lastPage) {
                drain.accept(lane, block.flip());
                return;
            }
        }
    }

    private void shrinkTo(int count) {
        while (segmentCount > count) {
            pool.recycle(segments[--segmentCount]);
        }
    }

    /** Later appends find no page, so a stray write cannot reach memory that another task now has. */
    @Override
    public void close() {
        shrinkTo(0);
        Arrays.fill(heads, NONE);
        Arrays.fill(tails, 0);
        usedPages = 0;
    }
}
