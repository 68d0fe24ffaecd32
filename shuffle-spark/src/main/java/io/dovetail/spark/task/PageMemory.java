package io.dovetail.spark.task;

import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.memory.TaskMemoryManager;

/**
 * Heap memory in linked pages of one size, accounted for by the task's memory manager. A small first part is not, so a
 * writer can always go on. An address is an offset into all pages together. For the task's thread.
 */
final class PageMemory extends MemoryConsumer {
    /** Under half of G1's smallest region, so that no chunk is a humongous object. */
    private static final int CHUNK_SHIFT = 18;

    private static final int CHUNK_BYTES = 1 << CHUNK_SHIFT;
    private static final int UNACCOUNTED_CHUNKS = 4;
    private static final int MIN_PAGE_BYTES = 64;
    private static final int MAX_PAGE_BYTES = 8192;

    /** The open pages of all chains together should stay in the processor's cache. */
    private static final int OPEN_PAGES_BYTES = 2 << 20;

    interface Owner {
        /** Stops using all pages if it can do so now, and returns whether it did. */
        boolean tryToSpill() throws IOException;
    }

    private final Owner owner;
    private final int chains;
    private final byte[][] chunks;
    private int chunkCount;
    private int[] nextPages = new int[256];
    private int usedPages;
    private int pageShift;
    private int pageMask;
    private boolean wasDenied;

    PageMemory(TaskMemoryManager manager, long maxBytes, int chains, Owner owner) {
        super(manager, CHUNK_BYTES, MemoryMode.ON_HEAP);
        this.owner = owner;
        this.chains = chains;
        this.chunks = new byte[Math.toIntExact(maxBytes >> CHUNK_SHIFT)][];
        clear();
    }

    /** Frees all pages for reuse. Pages that chains leave half empty then waste a quarter of the memory at most. */
    void clear() {
        long capacity = (long) (wasDenied ? Math.max(chunkCount, UNACCOUNTED_CHUNKS) : chunks.length) << CHUNK_SHIFT;
        long bytes = Longs.constrainToRange(
                Math.min(OPEN_PAGES_BYTES, capacity / 4) / chains, MIN_PAGE_BYTES, MAX_PAGE_BYTES);
        pageShift = Long.numberOfTrailingZeros(Long.highestOneBit(bytes));
        pageMask = (1 << pageShift) - 1;
        usedPages = 0;
        wasDenied = false;
    }

    long usedBytes() {
        return (long) usedPages << pageShift;
    }

    /** The free bytes in the page that ends a chain at {@code tail}. An empty chain has the tail 0, and none. */
    int roomAt(int tail) {
        return -tail & pageMask;
    }

    /** Makes sure that new pages can take this many bytes. It never fails for a block's worth after {@link #clear}. */
    boolean tryToReserve(int bytes) {
        while (usedBytes() + bytes > (long) chunkCount << CHUNK_SHIFT) {
            if (chunkCount == chunks.length || (chunkCount >= UNACCOUNTED_CHUNKS && !tryToAcquireChunk())) {
                return false;
            }
            chunks[chunkCount++] = new byte[CHUNK_BYTES];
        }
        return true;
    }

    private boolean tryToAcquireChunk() {
        long granted = acquireMemory(CHUNK_BYTES);
        wasDenied = granted < CHUNK_BYTES;
        if (wasDenied && granted > 0) {
            freeMemory(granted);
        }
        return !wasDenied;
    }

    /** The page with which the next new chain will start. */
    int nextPage() {
        return usedPages;
    }

    /** Appends to a chain, in memory that is reserved, and returns its new tail. */
    int append(int tail, byte[] bytes, int length) {
        int end = tail;
        for (int done = 0; done < length; ) {
            if (roomAt(end) == 0) {
                end = addPage(end);
            }
            int step = Math.min(length - done, roomAt(end + 1) + 1);
            System.arraycopy(bytes, done, chunks[end >>> CHUNK_SHIFT], end & (CHUNK_BYTES - 1), step);
            end += step;
            done += step;
        }
        return end;
    }

    private int addPage(int tail) {
        int page = usedPages++;
        nextPages = Ints.ensureCapacity(nextPages, usedPages, usedPages);
        if (tail != 0) {
            nextPages[(tail - 1) >>> pageShift] = page;
        }
        return page << pageShift;
    }

    void copyChain(int firstPage, int length, ByteBuffer target) {
        for (int page = firstPage, left = length; left > 0; page = nextPages[page], left -= pageMask + 1) {
            int at = page << pageShift;
            target.put(chunks[at >>> CHUNK_SHIFT], at & (CHUNK_BYTES - 1), Math.min(left, pageMask + 1));
        }
    }

    /** Spark calls this, on any of the task's threads, when an operator of the task is short of memory. */
    @Override
    public long spill(long wanted, MemoryConsumer trigger) throws IOException {
        if (equals(trigger) || !owner.tryToSpill()) {
            return 0;
        }
        long freed = getUsed();
        shrinkTo(UNACCOUNTED_CHUNKS);
        wasDenied = true;
        clear();
        return freed;
    }

    void close() {
        shrinkTo(0);
    }

    private void shrinkTo(int count) {
        chunkCount = Math.min(chunkCount, count);
        Arrays.fill(chunks, chunkCount, chunks.length, null);
        if (getUsed() > 0) {
            freeMemory(getUsed());
        }
    }
}
