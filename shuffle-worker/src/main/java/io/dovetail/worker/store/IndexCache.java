package io.dovetail.worker.store;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;

/** The index pages that were read last, up to a size. For disk threads. */
final class IndexCache {
    private record Key(long partitionSerial, int page) {}

    private final Cache<Key, IndexPage> pages;

    IndexCache(long heapBytes) {
        pages = CacheBuilder.newBuilder()
                .maximumWeight(heapBytes)
                .weigher((Key key, IndexPage page) -> page.heapBytes())
                // The heap's other users have limits of their own, and this one gives way should all reach theirs.
                .softValues()
                .build();
    }

    IndexPage page(StoredPartition partition, int number) throws IOException {
        Key key = new Key(partition.serial, number);
        IndexPage page = pages.getIfPresent(key);
        if (page == null) {
            page = partition.readPage(number);
            if (partition.isCommitted()) {
                pages.put(key, page);
            }
        }
        return page;
    }
}
