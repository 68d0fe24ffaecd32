package io.dovetail.worker.store;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A walk over the file ranges that make up part of a read. For one disk thread at a time. */
interface Scan {
    /** Whole blocks that lie next to each other in a file. */
    record Span(Path file, long position, int length) {}

    Disk disk();

    /** The partitions that are finished when this scan is. */
    List<StoredPartition> partitions();

    /** Takes blocks until it has {@code bytes} or the next one lies elsewhere. Returns null at the end. */
    @Nullable
    Span next(int bytes) throws IOException;

    /** Tells the store which of its files could not be read. */
    void onFailure(PartitionStore store, IOException cause);
}
