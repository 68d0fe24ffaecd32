package io.dovetail.it.objectstore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.dovetail.api.Endpoint;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.wire.BucketMessages.BucketOrder;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LookupMessages.Describe;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.ReadMessages.Missing;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.it.objectstore.ExchangeJob.Shape;
import io.dovetail.testing.Minio;
import io.dovetail.worker.Worker;
import io.dovetail.worker.objectstore.Bucket;
import io.dovetail.worker.objectstore.BucketProbe;
import io.dovetail.worker.objectstore.BucketSweeper;
import io.dovetail.worker.objectstore.BucketUrl;
import io.dovetail.worker.objectstore.ObjectStore;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;
import software.amazon.awssdk.core.sync.RequestBody;

/** Tenants, other services and other people's objects in one bucket. */
class SharedBucketIT {
    private static final Shape SMALL = new Shape(2, 2, 1, 1, 1000, false);

    @RegisterExtension
    final SharedMinio minio = new SharedMinio();

    @TempDir
    Path directory;

    private void awaitBackup(int markers) {
        await().atMost(Duration.ofMinutes(1))
                .until(() -> Sets.filter(minio.objects().keySet(), key -> key.contains("/commit/"))
                                .size()
                        >= markers);
    }

    private static ExchangeJob jobOf(Key tenant, Worker worker) {
        return new ExchangeJob(
                worker.port(),
                new Shape(1, 2, 1, 1, 1000, false),
                true,
                Credentials.of(List.of(tenant), "the test"),
                tenant.principal());
    }

    @Test
    void aTenantCanNeitherReadNorDeleteAnothersObjectsThroughANewWorker() throws Exception {
        Key etl = new Key("etl", Secret.random());
        Key ads = new Key("ads", Secret.random());
        long epoch;
        try (Worker first = startWith("first", etl);
                ExchangeJob job = jobOf(etl, first)) {
            job.produce();
            awaitBackup(1);
            epoch = job.job.epoch();
        }
        SortedMap<String, Long> before = minio.objects();

        // This worker has never heard of the owner.
        try (Worker second = startWith("second", ads);
                ExchangeJob other = jobOf(ads, second)) {
            LivePartitions none = new LivePartitions(9, new RoaringBitmap(), false);
            for (boolean renews : List.of(true, false)) {
                Lease lease = new Lease(
                        epoch,
                        5,
                        renews ? 1 : 2,
                        600_000,
                        renews,
                        none,
                        List.of(),
                        JobWorkerList.UNCHANGED,
                        1,
                        new RoaringBitmap());
                BucketOrder order = new BucketOrder(epoch, 5, true, new RoaringBitmap(), 1);
                HeartbeatResponse response = call(
                        other,
                        second,
                        new Heartbeat(List.of(lease), List.of(), List.of(), List.of(order)),
                        HeartbeatResponse.class);
                assertThat(response.bucket().orElseThrow().reports()).isEmpty();
            }
            call(other, second, new Describe(List.of(epoch), 6), Done.class);
            Read read = new Read(epoch, Mode.FAST, List.of(new Selection(RoaringBitmap.bitmapOf(0), 0, 1)), Map.of());
            assertThat(call(other, second, read, Missing.class).partitions()).containsExactly(0);

            // By the time that its own objects have come and gone, any deletion would have run.
            other.produce();
            awaitBackup(2);
            other.finish();
            await().atMost(Duration.ofMinutes(1))
                    .untilAsserted(() -> assertThat(minio.objects()).isEqualTo(before));
        }
    }

    private Worker startWith(String name, Key key) throws Exception {
        Path keys = Files.writeString(
                directory.resolve(name + ".keys"),
                key.principal() + "=" + key.secret().reveal() + "\n");
        return Worker.start(minio.workerIn(directory.resolve(name), minio.server.endpoint())
                .with(config -> config.keys = Optional.of(keys)));
    }

    private static <T extends Message> T call(ExchangeJob job, Worker worker, Message request, Class<T> answer) {
        return job.client
                .loop()
                .submit(() -> job.client.call(Endpoint.of("127.0.0.1", worker.port()), request, answer))
                .join();
    }

    @Test
    void aSweepDeletesWhatALostWorkerLeftAndNothingElse() throws Exception {
        try (Worker lost = Worker.start(minio.workerIn(directory, minio.server.endpoint()));
                ExchangeJob job = new ExchangeJob(lost.port(), SMALL, true)) {
            job.produce();
            awaitBackup(1);
        }
        String marker = Iterables.find(minio.objects().keySet(), key -> key.contains("/commit/"));
        String epoch = marker.substring(0, marker.indexOf("/commit/"));
        String relative = marker.substring(minio.prefix.length());
        List<String> others = List.of(
                minio.prefix + "-other" + relative,
                minio.prefix + "/nested" + relative,
                minio.prefix + "/notes.txt",
                epoch + "/notes.txt");
        String unfinished = minio.prefix + "/epochs/00000000000000ff/data/00000000000000aa-0-0";
        for (String key : Iterables.concat(others, List.of(unfinished))) {
            minio.server
                    .client()
                    .putObject(request -> request.bucket(Minio.BUCKET).key(key), RequestBody.fromString("x"));
        }

        try (ObjectStore store = new ObjectStore(
                BucketUrl.parse(minio.url()),
                Optional.of(Minio.REGION),
                Optional.of(URI.create(minio.server.endpoint())),
                Duration.ofSeconds(15))) {
            BucketSweeper sweeper = new BucketSweeper(store.client(), new BucketProbe(store.client()), id -> false);
            await().atMost(Duration.ofMinutes(1))
                    .pollInterval(Duration.ofMillis(10))
                    .untilAsserted(() -> {
                        // Each tick is a second of the lease.
                        store.client()
                                .loop()
                                .execute(() -> IntStream.range(0, 100).forEach(second -> sweeper.tick()));
                        assertThat(Sets.filter(
                                        minio.server.objects(minio.prefix).keySet(),
                                        key -> key.matches(minio.prefix + "[-/].*")))
                                .containsExactlyInAnyOrderElementsOf(others);
                    });
        }
    }

    @Test
    void aListingGoesOnAfterAShortPage() throws Exception {
        String page = "<ListBucketResult><IsTruncated>%s</IsTruncated>%s<Contents><Key>" + minio.prefix
                + "/%s</Key><Size>1</Size></Contents></ListBucketResult>";
        try (FaultyProxy proxy = new FaultyProxy(minio.server.port());
                ObjectStore store = new ObjectStore(
                        BucketUrl.parse(minio.url()),
                        Optional.of(Minio.REGION),
                        Optional.of(URI.create(proxy.endpoint())),
                        Duration.ofSeconds(15))) {
            proxy.faults = request -> FaultyProxy.canned(
                    200,
                    request.head().contains("continuation-token=more")
                            ? page.formatted(false, "", "b")
                            : page.formatted(true, "<NextContinuationToken>more</NextContinuationToken>", "a"));
            assertThat(store.client().list("").join())
                    .extracting(Bucket.Item::key)
                    .containsExactly("a", "b");

            proxy.faults = request -> FaultyProxy.canned(200, "<html>a portal</html>");
            assertThatThrownBy(() -> store.client().list("").join()).hasMessageContaining("no whole listing");
        }
    }
}
