package io.dovetail.worker.store;

import com.google.common.math.IntMath;
import io.dovetail.worker.objectstore.Marker;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.Map;

/**
 * Cuts an upload into the chunks in which it is downloaded. No chunk spans two objects, or both blocks and their index.
 * Guarded by the cache's lock.
 */
final class ChunkLayout {
    private static final int MIN_INDEX_CHUNK_BYTES = 64 * 1024;
    private static final int MAX_SUSPECTS = 64;

    /** Wrong bytes, which every chunk up to {@code serial} may have supplied. */
    private record Suspect(int checksum, long serial) {}

    private final Marker marker;
    private final int dataChunkBytes;
    private final int indexChunkBytes;
    private final Map<Integer, Suspect> suspects = new HashMap<>(0);

    // Where the chunks begin that were read last.
    private int lastDataStart = -1;
    private int lastIndexStart = -1;

    ChunkLayout(Marker marker, int chunkBytes) {
        this.marker = marker;
        // An even part is up to a third smaller than its limit, which would cost half as many requests again.
        this.dataChunkBytes = evenPartOf(Math.min(marker.partBytes(), marker.dataBytes()), chunkBytes + chunkBytes / 4);
        this.indexChunkBytes = Math.max(MIN_INDEX_CHUNK_BYTES, chunkBytes / 8);
    }

    /** Avoids a short last chunk in each object, which would cost a request of its own. */
    private static int evenPartOf(int whole, int atMost) {
        return whole == 0
                ? atMost
                : IntMath.divide(whole, IntMath.divide(whole, atMost, RoundingMode.UP), RoundingMode.UP);
    }

    int startOf(int position) {
        int partStart = position - position % marker.partBytes();
        int base = position < marker.dataBytes() ? partStart : Math.max(partStart, marker.dataBytes());
        return position - (position - base) % chunkBytesAt(position);
    }

    int endOf(int position) {
        int partEnd = position - position % marker.partBytes() + marker.partBytes();
        int regionEnd = position < marker.dataBytes() ? marker.dataBytes() : marker.totalBytes();
        return Math.min(startOf(position) + chunkBytesAt(position), Math.min(partEnd, regionEnd));
    }

    private int chunkBytesAt(int position) {
        return position < marker.dataBytes() ? dataChunkBytes : indexChunkBytes;
    }

    void onRead(int start) {
        if (start < marker.dataBytes()) {
            lastDataStart = start;
        } else {
            lastIndexStart = start;
        }
    }

    /** Consumers start in the order of their subpartitions, so the next one most likely needs this chunk. */
    boolean wasReadLast(int start) {
        return start == lastDataStart || start == lastIndexStart;
    }

    /** Notes wrong bytes at a position. Returns whether an earlier download had the same ones there. */
    boolean isRepeated(int position, int checksum, long oldestSerial, long latestSerial) {
        Suspect before = suspects.get(position);
        if (before != null && before.checksum == checksum) {
            return oldestSerial > before.serial;
        }
        if (suspects.size() == MAX_SUSPECTS) {
            suspects.clear();
        }
        suspects.put(position, new Suspect(checksum, latestSerial));
        return false;
    }
}
