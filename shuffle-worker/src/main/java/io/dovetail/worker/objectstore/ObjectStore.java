package io.dovetail.worker.objectstore;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.Threads;
import io.dovetail.api.net.Loop;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.objectstore.BucketException.Kind;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;

/** Owns the connection to a real bucket, and the threads that use it. */
public final class ObjectStore implements AutoCloseable {
    /** One connection to S3 moves under 100 MB a second, so these many fill a link of several Gbit/s. */
    private static final int UPLOAD_THREADS = 8;

    private static final int DOWNLOAD_THREADS = 16;
    private static final int CONTROL_THREADS = 4;

    /** How long the start waits for a bucket that does not answer. */
    private static final int CHECK_SECONDS = 10;

    private final S3Bucket bucket;
    private final ExecutorService uploads = Threads.newPool("dovetail-upload", UPLOAD_THREADS, Integer.MAX_VALUE);
    private final ExecutorService downloads = Threads.newPool("dovetail-download", DOWNLOAD_THREADS, Integer.MAX_VALUE);
    private final ExecutorService listings = Threads.newPool("dovetail-listing", CONTROL_THREADS, Integer.MAX_VALUE);
    private final ExecutorService control =
            Threads.newPool("dovetail-bucket-request", CONTROL_THREADS, Integer.MAX_VALUE);
    private final DefaultEventExecutor loop =
            new DefaultEventExecutor(new DefaultThreadFactory("dovetail-bucket", true));
    private final BucketClient client;

    public ObjectStore(BucketUrl url, Optional<String> region, Optional<URI> endpoint, Duration stallTimeout)
            throws StartupException {
        bucket = new S3Bucket(url, region, endpoint, stallTimeout);
        client = new BucketClient(
                url.toString(),
                bucket,
                new BucketClient.Pools(uploads, downloads, listings, control),
                Loop.of(loop),
                Ids::random);
    }

    public BucketClient client() {
        return client;
    }

    /** Returns what is wrong with the bucket's settings. A bucket that is merely away is logged, and tried again later. */
    public Optional<String> findMisconfiguration() {
        return new BucketProbe(client)
                .run()
                .handle((works, failure) -> BucketException.is(failure, Kind.MISCONFIGURED)
                        ? Optional.of(Failures.describe(failure))
                        : Optional.<String>empty())
                .completeOnTimeout(Optional.empty(), CHECK_SECONDS, SECONDS)
                .join();
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly();
        List<ExecutorService> pools = List.of(uploads, downloads, listings, control);
        pools.forEach(ExecutorService::shutdown);
        // Closing the connections ends the requests that are running.
        bucket.close();
        Threads.stop("The object store", pools);
    }
}
