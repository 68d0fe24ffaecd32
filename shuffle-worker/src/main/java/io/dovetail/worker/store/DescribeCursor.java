package io.dovetail.worker.store;

import io.dovetail.api.wire.LookupMessages.DescribeResponse;
import java.util.concurrent.CompletableFuture;

/** Reads the descriptions of some partitions in pages. The caller awaits each page. */
public interface DescribeCursor {
    /** Divided among the cursors of a request, so that together they stay within what a connection may leave unsent. */
    int PAGE_BYTES = 512 * 1024;

    /** Estimates the cursor's heap use before the first page. */
    long heapBytes();

    boolean hasNext();

    /** Returns whether a partition was left out because its sizes could not be read. */
    boolean skippedAny();

    CompletableFuture<DescribeResponse> next();
}
