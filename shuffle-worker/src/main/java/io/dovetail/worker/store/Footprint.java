package io.dovetail.worker.store;

/** What a committed partition adds to its result's size and to the quotas. {@code copiedBytes} came from another worker. */
record Footprint(long result, long bytes, long copiedBytes) {}
