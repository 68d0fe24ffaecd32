package io.dovetail.worker.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A data file and an index file that hold partitions of one result, one after another. A segment has one writer at a
 * time, and passes to the next writer while it is small. Small partitions thus share files, each partition is
 * contiguous, and a truncation removes an unfinished one.
 *
 * <p>{@code N.data} holds each partition's blocks in order of arrival. {@code N.index} holds, for each partition, its
 * {@link IndexPage}s, an int CRC32C and the packed sizes of its subpartitions. The journal has each one's offsets.
 */
final class Segment {
    private static final Logger LOG = LoggerFactory.getLogger(Segment.class);
    static final long SHARED_BELOW_BYTES = 32 << 20;

    final EpochDirectory directory;
    final Disk disk;
    final int number;
    final long result;
    final Path data;
    final Path index;

    final CompletableFuture<Void> deleted = new CompletableFuture<>();

    // The end of the last committed partition. The epoch's lock publishes both to the next writer.
    long dataEnd;
    long indexEnd;

    /** The number of committed partitions, plus one for a writer. Guarded by the epoch's lock. */
    int users;

    Segment(EpochDirectory directory, int number, long result) {
        this.directory = directory;
        this.disk = directory.disk;
        this.number = number;
        this.result = result;
        this.data = directory.path.resolve(number + ".data");
        this.index = directory.path.resolve(number + ".index");
    }

    /** Cuts off what follows the last committed partition. A failure is only logged. */
    void truncate() {
        try {
            truncate(data, dataEnd);
            truncate(index, indexEnd);
        } catch (IOException e) {
            LOG.warn("Cannot cut an unfinished partition off {}: {}", data, DiskErrors.describe(e));
        }
    }

    private void truncate(Path file, long size) throws IOException {
        if (Files.exists(file) && Files.size(file) > size) {
            try (OpenFiles.Handle handle = disk.files.forWriting(file, size)) {
                handle.channel.truncate(size);
                disk.files.usage.setSize(file, size);
            }
        }
    }

    void delete() {
        directory.deleteFile(data);
        directory.deleteFile(index);
        deleted.complete(null);
    }
}
