package io.dovetail.worker.store;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Encodes the records from which a restarted worker finds an epoch's partitions. A partition is committed once its
 * record is written. Releases are not recorded: they delete files, and the master repeats them with every lease. The
 * journal is compacted once many of its records belong to released partitions.
 *
 * <pre>
 * int  "DVJ1"
 * int  length of the body
 * int  CRC32C of the body
 * body byte 1 and a LeaseRecord, or byte 2 and a StoredPartition.Entry
 * </pre>
 *
 * A damaged or torn record loses no other, because the reader searches for the next magic number.
 */
final class Journal {
    static final String FILE = "journal";

    private static final int MAGIC = 0x44564A31;
    private static final int HEADER_BYTES = 12;
    private static final int MAX_BODY_BYTES = 16 * 1024;
    private static final int READ_BYTES = 256 * 1024;
    private static final int LEASE = 1;
    private static final int COMMIT = 2;

    /** The epoch's owner, and the lease state that must survive a restart. */
    record LeaseRecord(long fencingToken, long leaseMillis, String owner, int replicas) {}

    /** Receives the valid records in the order of the file, on the thread that calls {@link #read}. */
    interface Visitor {
        default void onLease(LeaseRecord leaseRecord) throws IOException {}

        void onCommit(StoredPartition.Entry entry) throws IOException;
    }

    /** Reads a range of the journal. */
    interface Input {
        ByteBuf read(long position, int length) throws IOException;
    }

    private Journal() {}

    static ByteBuffer encode(LeaseRecord leaseRecord) {
        return encode(LEASE, out -> {
            Encoders.writeString(
                    out.writeLong(leaseRecord.fencingToken).writeLong(leaseRecord.leaseMillis), leaseRecord.owner);
            out.writeInt(leaseRecord.replicas);
        });
    }

    static ByteBuffer encode(StoredPartition.Entry entry) {
        return encode(COMMIT, entry::writeTo);
    }

    private static ByteBuffer encode(int type, Consumer<ByteBuf> body) {
        ByteBuf out = Unpooled.buffer().writerIndex(HEADER_BYTES).writeByte(type);
        body.accept(out);
        int length = out.writerIndex() - HEADER_BYTES;
        int checksum = Encoders.checksum(out, HEADER_BYTES, length);
        return out.setInt(0, MAGIC).setInt(4, length).setInt(8, checksum).nioBuffer();
    }

    /** Reads in pieces, so memory does not grow with the journal. Returns the bytes that were in no valid record. */
    static long read(Input input, long size, Visitor visitor) throws IOException {
        ByteBuf piece = Unpooled.EMPTY_BUFFER;
        long pieceStart = 0;
        long skipped = 0;
        for (long position = 0; position < size; ) {
            long pieceEnd = pieceStart + piece.writerIndex();
            if (pieceEnd < size && pieceEnd - position < HEADER_BYTES + MAX_BODY_BYTES) {
                pieceStart = position;
                piece = input.read(position, (int) Math.min(READ_BYTES, size - position));
            }
            ByteBuf body = validBody(piece, (int) (position - pieceStart));
            int length = body == null ? 1 : HEADER_BYTES + body.capacity();
            position += length;
            skipped += body != null && visit(body, visitor) ? 0 : length;
        }
        return skipped;
    }

    /** Returns false for a malformed record. */
    private static boolean visit(ByteBuf body, Visitor visitor) throws IOException {
        LeaseRecord leaseRecord = null;
        StoredPartition.Entry entry = null;
        try {
            int type = body.readByte();
            if (type == LEASE) {
                leaseRecord =
                        new LeaseRecord(body.readLong(), body.readLong(), Encoders.readString(body), body.readInt());
            } else if (type == COMMIT) {
                entry = StoredPartition.Entry.read(body);
            }
        } catch (IllegalArgumentException | IndexOutOfBoundsException malformed) {
            return false;
        }
        if (leaseRecord != null) {
            visitor.onLease(leaseRecord);
        } else if (entry != null) {
            visitor.onCommit(entry);
        }
        return true;
    }

    private static @Nullable ByteBuf validBody(ByteBuf journal, int at) {
        int available = journal.writerIndex() - at - HEADER_BYTES;
        if (available <= 0 || journal.getInt(at) != MAGIC) {
            return null;
        }
        int length = journal.getInt(at + 4);
        boolean valid = length > 0
                && length <= Math.min(available, MAX_BODY_BYTES)
                && journal.getInt(at + 8) == Encoders.checksum(journal, at + HEADER_BYTES, length);
        return valid ? journal.slice(at + HEADER_BYTES, length) : null;
    }
}
