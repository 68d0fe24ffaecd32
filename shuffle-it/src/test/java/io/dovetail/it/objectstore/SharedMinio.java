package io.dovetail.it.objectstore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.dovetail.testing.Minio;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.objectstore.BucketUrl;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One MinIO for all tests of this JVM, each with a prefix of its own. It skips them if there is none. */
final class SharedMinio implements BeforeEachCallback {
    private static final AtomicInteger PREFIXES = new AtomicInteger();

    private record Running(Minio server, Path folder) implements AutoCloseable {
        @Override
        public void close() throws IOException {
            server.close();
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    Minio server;
    String prefix;

    @Override
    public void beforeEach(ExtensionContext context) {
        Assumptions.assumeTrue(Minio.isInstalled(), "minio is not on the PATH, so the object store is not tested");
        server = context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .getOrComputeIfAbsent(Running.class, type -> start(), Running.class)
                .server;
        prefix = "test" + PREFIXES.incrementAndGet();
        // These come first in the SDK's chain, for the workers in this JVM.
        Map<String, String> keys = new HashMap<>();
        server.configure(keys);
        System.setProperty("aws.accessKeyId", keys.get("AWS_ACCESS_KEY_ID"));
        System.setProperty("aws.secretAccessKey", keys.get("AWS_SECRET_ACCESS_KEY"));
    }

    private static Running start() {
        try {
            Path folder = Files.createTempDirectory("minio");
            return new Running(Minio.start(folder), folder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String url() {
        return "s3://" + Minio.BUCKET + "/" + prefix;
    }

    WorkerConfig workerIn(Path directory, String endpoint) {
        return WorkerConfig.onFreePorts(directory).with(config -> {
            config.objectStoreUrl = Optional.of(BucketUrl.parse(url()));
            config.objectStoreRegion = Optional.of(Minio.REGION);
            config.objectStoreEndpoint = Optional.of(URI.create(endpoint));
        });
    }

    SortedMap<String, Long> objects() {
        return server.objects(prefix + "/");
    }

    void awaitEmpty() {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(objects()).isEmpty());
    }
}
