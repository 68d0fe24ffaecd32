package io.dovetail.it.objectstore;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.block.Block;
import io.dovetail.it.objectstore.ExchangeJob.Shape;
import io.dovetail.it.objectstore.FaultyProxy.Request;
import io.dovetail.testing.Launcher;
import io.dovetail.testing.Minio;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the requests that reach the bucket, from write to delete, of a worker with its default memory. */
@Tag("faults")
class RequestCountIT {
    private static final Logger LOG = LoggerFactory.getLogger(RequestCountIT.class);

    @RegisterExtension
    final SharedMinio minio = new SharedMinio();

    @TempDir
    Path directory;

    @Test
    void aMillionSmallSlicesTakeUnder5000Requests() throws Exception {
        assertThat(countRequests(new Shape(1000, 1000, 1, 1, 200, false), 40)).isLessThan(5000);
    }

    @Test
    void aLargeExchangeTakesUnder300RequestsAGigabyte() throws Exception {
        Shape shape = new Shape(16, 64, 4, 3, Block.MAX_CONTENT_BYTES, false);

        assertThat(countRequests(shape, 256) * 1e9 / shape.bytes()).isLessThan(300);
    }

    private long countRequests(Shape shape, int limitMegabytes) throws Exception {
        Map<String, String> variables = new HashMap<>();
        minio.server.configure(variables);
        try (FaultyProxy proxy = new FaultyProxy(minio.server.port());
                Launcher launcher = new Launcher(directory)) {
            variables.forEach(launcher::variable);
            // Signing takes SHA-256, which is slow without the optimizing compiler.
            launcher.variable("DOVETAIL_JAVA_OPTS", "");
            Launcher.Run worker = launcher.worker(
                    "--dir=data",
                    "--disk-limit=" + limitMegabytes + "m",
                    "--object-store.url=" + minio.url(),
                    "--object-store.region=" + Minio.REGION,
                    "--object-store.endpoint=" + proxy.endpoint());
            try (ExchangeJob job = new ExchangeJob(worker.port(), shape, false)) {
                job.produce();
                long inBucket = minio.objects().values().stream()
                        .mapToLong(Long::longValue)
                        .sum();
                assertThat(inBucket).isGreaterThan(shape.bytes() - ((long) limitMegabytes << 20));
                job.consume(1);
                job.finish();
                minio.awaitEmpty();
            }
            LOG.info(
                    "{}: {} PUT, {} GET, {} LIST, {} DELETE",
                    shape,
                    proxy.count(Request::isWrite),
                    proxy.count(Request::isRead),
                    proxy.count(Request::isListing),
                    proxy.count(Request::isDelete));
            assertThat(worker.output()).doesNotContain("WARN", "ERROR");
            return proxy.requests.size();
        }
    }
}
