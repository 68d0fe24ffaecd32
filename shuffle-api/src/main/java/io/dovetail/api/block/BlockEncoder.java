package io.dovetail.api.block;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;

/** Encodes and numbers the blocks of one partition. Not thread-safe. */
public final class BlockEncoder {
    /** Below this size, calling the codec costs more than the bytes that it could save. */
    private static final int MIN_BYTES_TO_COMPRESS = 512;

    private static final int MAX_BLOCKS_TO_SKIP = 32;

    private final long epoch;
    private final int partition;
    private final Codec codec;
    private int nextNumber;
    private int blocksToSkip;
    private int failuresInARow;

    public BlockEncoder(long epoch, int partition, Codec codec) {
        this.epoch = epoch;
        this.partition = partition;
        this.codec = codec;
    }

    /** Returns the writable bytes that {@link #append} needs for content of this length. */
    public static int capacityFor(int contentLength) {
        return Block.HEADER_BYTES + contentLength + Compressor.SLACK_BYTES;
    }

    /** Appends one block to {@code out}. The content's position does not move. */
    public void append(ByteBuf out, int subpartition, boolean event, ByteBuffer content) {
        append(out, takeNumber(), subpartition, event, content);
    }

    /** Returns an encoder for another thread, which appends blocks with numbers taken from this one. */
    BlockEncoder newSibling() {
        return new BlockEncoder(epoch, partition, codec);
    }

    /** Whether encoding this much content takes long enough to be worth a hand-over to another thread. */
    boolean isSlow(int contentLength) {
        return codec != Codec.NONE && contentLength >= Block.MIN_BYTES_FOR_OTHER_THREAD;
    }

    int takeNumber() {
        checkState(nextNumber < Integer.MAX_VALUE, "a partition is limited to 2^31 blocks");
        return nextNumber++;
    }

    void append(ByteBuf out, int number, int subpartition, boolean event, ByteBuffer content) {
        int length = content.remaining();
        checkArgument(length > 0 && length <= Block.MAX_CONTENT_BYTES, "a block cannot hold %s bytes", length);
        int at = out.writerIndex();
        ByteBuffer target = out.nioBuffer(at + Block.HEADER_BYTES, length + Compressor.SLACK_BYTES);
        int stored = tryToCompress(content, target);
        Codec used = stored < length ? codec : Codec.NONE;
        if (used == Codec.NONE) {
            stored = used.compressor().compress(content, target);
        }
        Block.setIdentity(out, at, partition, subpartition, number);
        Block.setContent(out, at, event, used, stored, length);
        Block.writeChecksum(out, at, epoch);
        out.writerIndex(at + Block.HEADER_BYTES + stored);
    }

    /** Returns the uncompressed length if compression saves too little. Repeated failures skip ever more blocks. */
    private int tryToCompress(ByteBuffer content, ByteBuffer target) {
        int length = content.remaining();
        if (codec == Codec.NONE || length < MIN_BYTES_TO_COMPRESS) {
            return length;
        }
        if (blocksToSkip > 0) {
            blocksToSkip--;
            return length;
        }
        int stored = codec.compressor().compress(content, target);
        if (stored <= length - length / 16) {
            failuresInARow = 0;
            return stored;
        }
        blocksToSkip = failuresInARow;
        failuresInARow = Math.min(failuresInARow + 1, MAX_BLOCKS_TO_SKIP);
        return length;
    }
}
