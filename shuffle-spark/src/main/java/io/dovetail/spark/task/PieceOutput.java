package io.dovetail.spark.task;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/**
 * Takes a serializer's bytes until the end of a piece. It passes on each block's worth at once, so a record of any size
 * needs no more memory. For the task's thread.
 */
final class PieceOutput extends OutputStream {
    private final ReducerBuffers buffers;
    private byte[] bytes = new byte[256];
    private int length;
    private int reducer;
    private boolean isContinued;

    PieceOutput(ReducerBuffers buffers) {
        this.buffers = buffers;
    }

    /** Call it before the first byte of each piece. */
    void start(int forReducer) {
        reducer = forReducer;
    }

    /** Whether the piece has at least this many bytes, which must be at most a block's. */
    boolean hasAtLeast(int count) {
        return isContinued || length >= count;
    }

    @Override
    public void write(int value) throws IOException {
        makeRoom(1);
        bytes[length++] = (byte) value;
    }

    @Override
    public void write(byte[] source, int offset, int count) throws IOException {
        for (int done = 0; done < count; ) {
            int step = makeRoom(count - done);
            System.arraycopy(source, offset + done, bytes, length, step);
            length += step;
            done += step;
        }
    }

    /** Returns how many of the bytes fit now. A full block leaves only when more follows, so no piece ends empty. */
    private int makeRoom(int wanted) throws IOException {
        if (wanted <= bytes.length - length) {
            return wanted;
        }
        if (length == Pieces.MAX_BYTES) {
            buffers.addBlock(reducer, bytes, length, Pieces.CONTINUES);
            isContinued = true;
            length = 0;
        } else if (bytes.length < Pieces.MAX_BYTES) {
            bytes = Arrays.copyOf(bytes, (int) Math.min(Pieces.MAX_BYTES, 2L * length + wanted));
        }
        return Math.min(wanted, bytes.length - length);
    }

    /** {@code isJoinable} says that a deserializer can read these bytes between those of other pieces. */
    void end(boolean isJoinable) throws IOException {
        if (isJoinable && !isContinued) {
            buffers.addRecords(reducer, bytes, length);
        } else if (length > 0) {
            buffers.addBlock(reducer, bytes, length, Pieces.ENDS);
        }
        isContinued = false;
        length = 0;
    }
}
