package io.dovetail.worker.store;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An epoch's {@link Journal} on one disk. Disk threads call it under its directory's lock, unless noted otherwise. */
final class JournalFile {
    private static final Logger LOG = LoggerFactory.getLogger(JournalFile.class);
    private static final int WRITE_BYTES = 256 * 1024;

    private final OpenFiles files;
    final Path path;
    private volatile long end;
    private volatile long records;

    JournalFile(OpenFiles files, Path directory) {
        this.files = files;
        this.path = directory.resolve(Journal.FILE);
    }

    boolean isEmpty() {
        return end == 0;
    }

    /** Any thread may call this. */
    long records() {
        return records;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Written only under the directory's lock.
    void append(ByteBuffer record) throws IOException {
        int length = record.remaining();
        files.write(path, record, end);
        end += length;
        records++;
    }

    /** Reads an existing journal, and returns its last lease record. New records are appended after its end. */
    Journal.@Nullable LeaseRecord load(Consumer<StoredPartition.Entry> commits) throws IOException {
        AtomicReference<Journal.LeaseRecord> last = new AtomicReference<>();
        long[] count = {0};
        try (OpenFiles.Handle handle = files.forReading(path)) {
            long size = handle.channel.size();
            long skipped = Journal.read(handle::read, size, new Journal.Visitor() {
                @Override
                public void onLease(Journal.LeaseRecord leaseRecord) {
                    last.set(leaseRecord);
                    count[0]++;
                }

                @Override
                public void onCommit(StoredPartition.Entry entry) {
                    commits.accept(entry);
                    count[0]++;
                }
            });
            if (skipped > 0) {
                LOG.warn("Skipped {} torn or damaged bytes of {}.", skipped, path);
            }
            end = size;
            records = count[0];
        }
        return last.get();
    }

    /** Writes the needed commits to a temporary file. This slow step needs no lock. The caller closes the result. */
    Compaction beginCompaction(Journal.LeaseRecord leaseRecord, Predicate<StoredPartition.Entry> isNeeded)
            throws IOException {
        Compaction compaction = new Compaction(isNeeded);
        try {
            files.delete(compaction.file);
            compaction.add(Journal.encode(leaseRecord));
            compaction.copyNewRecords();
            try (OpenFiles.Handle written = files.forWriting(compaction.file, compaction.size)) {
                // Without this, a power cut could replace a durable journal with an empty file.
                written.channel.force(false);
            }
            return compaction;
        } catch (IOException | RuntimeException e) {
            compaction.close();
            throw e;
        }
    }

    /** Adds the records written meanwhile, and replaces the journal atomically. */
    void replaceBy(Compaction compaction, Journal.LeaseRecord leaseRecord) throws IOException {
        compaction.add(Journal.encode(leaseRecord));
        compaction.copyNewRecords();
        Files.move(compaction.file, path, StandardCopyOption.ATOMIC_MOVE, StandardCopyOption.REPLACE_EXISTING);
        files.invalidate(path);
        files.usage.setSize(path, compaction.size);
        end = compaction.size;
        records = compaction.count;
    }

    /** The new journal. It drops the old lease records, because the current one is added. */
    final class Compaction implements Journal.Visitor, AutoCloseable {
        final Path file = path.resolveSibling(Journal.FILE + AtomicFiles.TEMP_SUFFIX);
        final ByteBuf pending = Unpooled.buffer();
        final Predicate<StoredPartition.Entry> isNeeded;
        long size;
        long count;
        long readUpTo;

        Compaction(Predicate<StoredPartition.Entry> isNeeded) {
            this.isNeeded = isNeeded;
        }

        @Override
        public void onCommit(StoredPartition.Entry entry) throws IOException {
            if (isNeeded.test(entry)) {
                add(Journal.encode(entry));
            }
        }

        void add(ByteBuffer record) throws IOException {
            count++;
            if (pending.writeBytes(record).readableBytes() >= WRITE_BYTES) {
                flush();
            }
        }

        void copyNewRecords() throws IOException {
            long from = readUpTo;
            readUpTo = end;
            try (OpenFiles.Handle old = files.forReading(path)) {
                Journal.read((position, length) -> old.read(from + position, length), readUpTo - from, this);
            }
            flush();
        }

        @Override
        public void close() throws IOException {
            files.delete(file);
        }

        void flush() throws IOException {
            files.write(file, pending.nioBuffer(), size);
            size += pending.readableBytes();
            pending.clear();
        }
    }
}
