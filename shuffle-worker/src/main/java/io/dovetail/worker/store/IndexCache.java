package io.dovetail.worker.store;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.io.IOException;

/** Caches the most recently read index pages, up to a size. Disk threads use it concurrently. */
final class IndexCache {
    private record Key(long partitionSerial, int page) {}

    private final Cache<Key, IndexPage> pages;

    IndexCache(long heapBytes) {
        pages = CacheBuilder.newBuilder()
                .maximumWeight(heapBytes)
                .weigher((Key key, IndexPage page) -> page.heapBytes())
                // Soft values free this heap if all its other users reach their own limits at once.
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

    void remove(StoredPartition partition) {
        for (int page = 0; page <= partition.blocks() / IndexPage.BLOCKS; page++) {
            pages.invalidate(new Key(partition.serial, page));
        }
    }
}
