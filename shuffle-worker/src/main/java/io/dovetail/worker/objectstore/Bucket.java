package io.dovetail.worker.objectstore;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The keys below one prefix of a bucket. Each call is one request, which blocks for a limited time and is not retried.
 * Thread-safe.
 */
public interface Bucket {
    int MAX_KEYS_PER_DELETE = 1000;

    /** An object's content. It can be opened again for another attempt. */
    interface Body {
        InputStream open() throws IOException;
    }

    /** {@code version} changes when the object is written with other content. */
    record Item(String key, long size, String version) {}

    /** {@code next} is null on the last page. A folder is a key's beginning, up to and including a slash. */
    record Page(
            List<Item> items,
            List<String> folders,
            @Nullable String next) {}

    void put(String key, int length, Body body) throws BucketException;

    /** Returns exactly this range. The stream fails with a {@link BucketException}, and the caller closes it. */
    InputStream get(String key, int offset, int length) throws BucketException;

    /** Lists all keys that begin with the prefix or, with {@code byFolder}, only the next level. */
    Page list(String prefix, boolean byFolder, @Nullable String token) throws BucketException;

    /** Throws unless all keys are gone. A missing key counts as deleted. */
    void delete(List<String> keys) throws BucketException;
}
