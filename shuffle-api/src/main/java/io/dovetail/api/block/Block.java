package io.dovetail.api.block;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import java.io.IOException;

/**
 * Reads and writes block headers in place. A block is made once by the producer, and is stored, copied and served
 * unchanged. All numbers are big-endian.
 *
 * <pre>
 *  0  int  CRC32C of all that follows, XORed with the two halves of the epoch
 *  4  int  partition number
 *  8  int  subpartition, or -1 for all of them
 * 12  int  block number: 0, 1, 2 ... through the whole partition
 * 16  byte kind (0 records, 1 event), then 3 bytes of stored length
 * 20  byte codec, then 3 bytes of length before compression
 * 24  the stored bytes
 * </pre>
 *
 * The checksum covers the block's identity, so an intact block in the wrong place is caught as well.
 */
public final class Block {
    public static final int HEADER_BYTES = 24;
    public static final int BROADCAST = -1;

    /** LZ4's window size. Larger blocks lose its denser hash table, so they compress more slowly and hardly better. */
    public static final int MAX_CONTENT_BYTES = 64 * 1024;

    public static final int MAX_BYTES = HEADER_BYTES + MAX_CONTENT_BYTES;

    /** A codec finishes smaller content before another thread has woken up for it. */
    public static final int MIN_BYTES_FOR_OTHER_THREAD = 16 * 1024;

    private static final int PARTITION = 4;
    private static final int SUBPARTITION = 8;
    private static final int NUMBER = 12;
    private static final int KIND = 16;
    private static final int STORED_LENGTH = 17;
    private static final int CODEC = 20;
    private static final int CONTENT_LENGTH = 21;

    private Block() {}

    public static int partition(ByteBuf blocks, int at) {
        return blocks.getInt(at + PARTITION);
    }

    public static int subpartition(ByteBuf blocks, int at) {
        return blocks.getInt(at + SUBPARTITION);
    }

    public static int number(ByteBuf blocks, int at) {
        return blocks.getInt(at + NUMBER);
    }

    public static boolean isEvent(ByteBuf blocks, int at) {
        return blocks.getByte(at + KIND) == 1;
    }

    /** Returns the block's whole length, including the header. */
    public static int length(ByteBuf blocks, int at) {
        return HEADER_BYTES + blocks.getUnsignedMedium(at + STORED_LENGTH);
    }

    public static int contentLength(ByteBuf blocks, int at) {
        return blocks.getUnsignedMedium(at + CONTENT_LENGTH);
    }

    /** Whether a complete, intact block of this epoch starts here. No field may be trusted before this check. */
    public static boolean isValid(ByteBuf blocks, int at, long epoch) {
        int available = blocks.writerIndex() - at;
        if (available < HEADER_BYTES) {
            return false;
        }
        int length = length(blocks, at);
        return length <= Math.min(available, MAX_BYTES)
                && contentLength(blocks, at) <= MAX_CONTENT_BYTES
                && blocks.getInt(at) == checksum(blocks, at, length, epoch);
    }

    /** Decompresses a valid block's content into {@code target}, from index 0. */
    public static void decode(ByteBuf blocks, int at, byte[] target) throws IOException {
        int stored = length(blocks, at) - HEADER_BYTES;
        int content = contentLength(blocks, at);
        Codec codec = Codec.of(blocks.getUnsignedByte(at + CODEC));
        int restored = codec.compressor().decompress(blocks.nioBuffer(at + HEADER_BYTES, stored), target, content);
        if (restored != content) {
            throw new IOException("a block holds " + restored + " bytes where its header says " + content);
        }
    }

    static void setIdentity(ByteBuf blocks, int at, int partition, int subpartition, int number) {
        blocks.setInt(at + PARTITION, partition).setInt(at + SUBPARTITION, subpartition);
        blocks.setInt(at + NUMBER, number);
    }

    static void setContent(ByteBuf blocks, int at, boolean event, Codec codec, int stored, int content) {
        blocks.setByte(at + KIND, event ? 1 : 0).setMedium(at + STORED_LENGTH, stored);
        blocks.setByte(at + CODEC, codec.id).setMedium(at + CONTENT_LENGTH, content);
    }

    static void writeChecksum(ByteBuf blocks, int at, long epoch) {
        blocks.setInt(at, checksum(blocks, at, length(blocks, at), epoch));
    }

    private static int checksum(ByteBuf blocks, int at, int length, long epoch) {
        return Encoders.checksum(blocks, at + PARTITION, length - PARTITION) ^ (int) epoch ^ (int) (epoch >>> 32);
    }
}
