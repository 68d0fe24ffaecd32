package io.dovetail.it.objectstore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import com.google.common.collect.Iterators;
import io.dovetail.api.Endpoint;
import io.dovetail.api.block.Block;
import io.dovetail.api.client.PartitionLostException;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import io.dovetail.it.objectstore.ExchangeJob.Shape;
import io.dovetail.it.objectstore.FaultyProxy.Fault;
import io.dovetail.it.objectstore.FaultyProxy.Request;
import io.dovetail.testing.Minio;
import io.dovetail.worker.Worker;
import io.dovetail.worker.objectstore.BucketUrl;
import io.dovetail.worker.objectstore.S3Bucket;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.io.input.BrokenInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** A worker on the real SDK and MinIO, with faults from a proxy between them. Long outages are in the simulation. */
class BucketFaultsIT {
    /** Each partition is larger than the disk. */
    private static final Shape LARGE = new Shape(2, 8, 40, 2, Block.MAX_CONTENT_BYTES, true);

    private static final Shape SMALL = new Shape(4, 4, 2, 1, 20_000, true);

    @RegisterExtension
    final SharedMinio minio = new SharedMinio();

    @TempDir
    Path directory;

    private FaultyProxy proxy;
    private Worker worker;

    @BeforeEach
    void start() throws Exception {
        proxy = new FaultyProxy(minio.server.port());
        worker = startWorker("first", 0);
    }

    private Worker startWorker(String name, int port) throws Exception {
        return Worker.start(
                minio.workerIn(directory.resolve(name), proxy.endpoint()).with(config -> {
                    config.port = port;
                    config.diskLimitBytes = 32 << 20;
                    config.objectStoreStallTimeout = Duration.ofSeconds(2);
                }));
    }

    @AfterEach
    void stop() throws IOException {
        if (worker != null) {
            worker.close();
            proxy.close();
        }
    }

    /** Leaves the job's data only in the bucket. */
    private void backUpAndWipe(ExchangeJob job) throws Exception {
        job.produce();
        await().atMost(Duration.ofMinutes(1)).until(() -> inBucket(job) == job.partitions.size());
        worker.close();
        worker = startWorker("second", worker.port());
    }

    private int inBucket(ExchangeJob job) {
        Locate lookup = new Locate(job.job.epoch(), 0, new RoaringBitmap(), new RoaringBitmap());
        return job.client
                .loop()
                .submit(() -> job.client.call(Endpoint.of("127.0.0.1", worker.port()), lookup, LocateResponse.class))
                .join()
                .inBucket()
                .getCardinality();
    }

    @Test
    void theClientOutlivesALackOfDirectMemoryInAnUpload() throws Exception {
        try (S3Bucket bucket = new S3Bucket(
                BucketUrl.parse(minio.url()),
                Optional.of(Minio.REGION),
                Optional.of(URI.create(minio.server.endpoint())),
                Duration.ofSeconds(15))) {
            assertThatThrownBy(
                            () -> bucket.put("failed", 3, () -> new BrokenInputStream(new OutOfMemoryError("direct"))))
                    .isInstanceOf(OutOfMemoryError.class);

            bucket.put("next", 3, () -> new ByteArrayInputStream(new byte[3]));

            assertThat(minio.objects())
                    .containsEntry(minio.prefix + "/next", 3L)
                    .doesNotContainKey(minio.prefix + "/failed");
        }
    }

    @Test
    @Tag("faults")
    void partitionsLargerThanTheDiskComeBackRightThroughEveryFault() throws Exception {
        Iterator<Fault> forReads = Iterators.cycle(
                FaultyProxy.CUT_SHORT,
                FaultyProxy.flipByte(new Random(1)),
                FaultyProxy.THROTTLE,
                FaultyProxy.canned(200, "<html>a portal</html>"));
        Iterator<Fault> forOthers =
                Iterators.cycle(FaultyProxy.THROTTLE, FaultyProxy.DROP_ANSWER, FaultyProxy.SERVER_ERROR);
        AtomicInteger count = new AtomicInteger();
        proxy.faults = request -> {
            synchronized (count) {
                return count.incrementAndGet() % 5 != 0
                        ? FaultyProxy.NONE
                        : request.isRead() ? forReads.next() : forOthers.next();
            }
        };

        try (ExchangeJob job = new ExchangeJob(worker.port(), LARGE, false)) {
            job.produce();
            job.consume(1);
            job.consume(4);
            job.finish();
            minio.awaitEmpty();
            assertThat(job.lost).isEmpty();
        }
        assertThat(proxy.count(Request::isRead)).isGreaterThan(40);
        assertThat(List.copyOf(proxy.requests))
                .filteredOn(Request::isRead)
                .allMatch(request -> request.head().contains("Range: bytes="));
    }

    @Test
    @Tag("faults")
    void aRequestThatHangsIsAbortedAndRepeated() throws Exception {
        Set<Boolean> hasHung = ConcurrentHashMap.newKeySet();
        proxy.faults = request -> request.head().contains("/data/") && hasHung.add(request.isRead())
                ? FaultyProxy::hang
                : FaultyProxy.NONE;

        try (ExchangeJob job = new ExchangeJob(worker.port(), SMALL, true)) {
            backUpAndWipe(job);
            job.consume(1);
        }
        assertThat(hasHung).hasSize(2);
    }

    @Test
    @Tag("faults")
    void aLostObjectIsALostPartition() throws Exception {
        try (ExchangeJob job = new ExchangeJob(worker.port(), LARGE, false)) {
            job.produce();
            String key = Iterables.find(minio.objects().keySet(), each -> each.contains("/data/"));
            minio.server
                    .client()
                    .deleteObject(request -> request.bucket(Minio.BUCKET).key(key));

            assertThatThrownBy(() -> job.consume(8)).hasCauseInstanceOf(PartitionLostException.class);
            assertThat(job.lost)
                    .isNotEmpty()
                    .allMatch(partition -> partition.cause().contains(minio.url()));
        }
    }

    @Test
    void keysThatADeleteLeavesAreDeletedAgain() throws Exception {
        Fault partial = FaultyProxy.canned(
                200,
                "<DeleteResult><Error><Key>k</Key><Code>InternalError</Code><Message>m</Message></Error></DeleteResult>");
        AtomicInteger deletes = new AtomicInteger();
        proxy.faults = request -> request.isDelete() && deletes.getAndIncrement() % 2 == 0 ? partial : FaultyProxy.NONE;

        try (ExchangeJob job = new ExchangeJob(worker.port(), SMALL, true)) {
            job.produce();
            await().atMost(Duration.ofMinutes(1)).until(() -> inBucket(job) == SMALL.producers());
            job.finish();
            minio.awaitEmpty();
        }
        // MinIO would also take a CRC32, which older servers refuse.
        assertThat(List.copyOf(proxy.requests))
                .filteredOn(Request::isDelete)
                .isNotEmpty()
                .allMatch(request -> request.head().contains("Content-MD5"));
    }
}
