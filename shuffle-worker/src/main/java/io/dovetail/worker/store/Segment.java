package io.dovetail.worker.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A data file and an index file that hold partitions of one result, one after another. A segment has one writer at a
 * time, and goes to the next while it is small: so small partitions share files, each is contiguous, and undoing one
 * is a truncation.
 *
 * <p>{@code N.data} has each partition's blocks as they came. {@code N.index} has, for each partition, its {@link
 * IndexPage}s and then an int CRC32C and the packed sizes of its subpartitions. The journal says where each begins.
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

    // Where the last committed partition ends. They pass from writer to writer under the epoch's lock.
    long dataEnd;
    long indexEnd;

    /** Committed partitions, plus one for a writer. Guarded by the epoch's lock. */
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
            LOG.warn("Cannot cut an unfinished partition off {}: {}", data, e.toString());
        }
    }

    private void truncate(Path file, long size) throws IOException {
        if (Files.exists(file) && Files.size(file) > size) {
            try (OpenFiles.Handle handle = disk.files.forWriting(file, size)) {
                handle.channel.truncate(size);
            }
        }
    }

    void delete() {
        directory.deleteFile(data);
        directory.deleteFile(index);
    }
}
