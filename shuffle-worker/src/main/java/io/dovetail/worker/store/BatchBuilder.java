package io.dovetail.worker.store;

import io.dovetail.api.net.Transport;
import io.dovetail.api.wire.Message;
import io.netty.buffer.ByteBuf;
import io.netty.channel.DefaultFileRegion;
import io.netty.util.ReferenceCounted;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Collects file ranges into one {@link Batch}, which then owns the buffers. Runs on a disk thread. */
final class BatchBuilder {
    /** Below this size, a system call for each range costs more than copying it. */
    private static final int MIN_ZERO_COPY_BYTES = 32 * 1024;

    private final Disk disk;
    private final int capacity;
    private final boolean zeroCopy;
    private final List<ReferenceCounted> parts = new ArrayList<>();
    private @Nullable ByteBuf copies;
    private int bytes;
    private int regions;

    BatchBuilder(Disk disk, int capacity, boolean zeroCopy) {
        this.disk = disk;
        this.capacity = capacity;
        this.zeroCopy = zeroCopy && disk.access.allowsZeroCopy();
    }

    int bytes() {
        return bytes;
    }

    /**
     * A range that is not in the page cache is copied. An event loop must not wait for the disk, and {@code sendfile} reads
     * in small steps, which Linux takes for a sequential scan: it then reads far past the range's end.
     * A range that cannot be read adds nothing.
     */
    void add(FileRange range) throws IOException {
        if (!zeroCopy || range.length() < MIN_ZERO_COPY_BYTES || !tryAddRegion(range)) {
            addCopy(range, copy -> true);
        }
    }

    private boolean tryAddRegion(FileRange range) throws IOException {
        OpenFiles.Handle file = disk.files.forReading(range.file());
        boolean isCached = false;
        try {
            isCached = file.readsFromCache(range.position(), range.length());
        } finally {
            if (!isCached) {
                file.close();
            }
        }
        if (isCached) {
            cutCopies();
            parts.add(new DefaultFileRegion(file.channel, range.position(), range.length()) {
                @Override
                protected void deallocate() {
                    file.close();
                }
            });
            regions++;
            bytes += range.length();
        }
        return isCached;
    }

    void addCopy(FileRange range, Predicate<ByteBuf> isValid) throws IOException {
        addCopy(range.length(), target -> {
            disk.files.read(range.file(), target.nioBuffer(), range.position());
            if (!isValid.test(target)) {
                throw new DamagedFileException(
                        range.file(), "a block after byte " + range.position() + " has a bad checksum");
            }
        });
    }

    /** Fills a buffer of exactly the right length, or throws. */
    interface Filler {
        void fill(ByteBuf target) throws IOException;
    }

    void addCopy(int length, Filler filler) throws IOException {
        if (copies == null) {
            copies = Transport.BUFFERS.directBuffer(capacity - bytes);
        }
        int at = copies.writerIndex();
        filler.fill(copies.slice(at, length));
        copies.writerIndex(at + length);
        bytes += length;
    }

    private void cutCopies() {
        if (copies != null && copies.isReadable()) {
            parts.add(copies.readRetainedSlice(copies.readableBytes()));
        }
    }

    /** A file region uses no memory, but is counted so that the read memory also bounds the open files. */
    Batch build(List<Message> messages) {
        cutCopies();
        int held = Math.min(capacity, regions * MIN_ZERO_COPY_BYTES + (copies == null ? 0 : copies.capacity()));
        if (copies != null) {
            copies.release();
        }
        return new Batch(parts, bytes, held, messages);
    }
}
