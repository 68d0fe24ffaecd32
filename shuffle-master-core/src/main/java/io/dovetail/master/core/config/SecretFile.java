package io.dovetail.master.core.config;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.CharMatcher;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.io.ReloadingFile;
import io.dovetail.api.io.SmallFiles;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The secret in {@code dovetail.secret-file}, read again for new connections. After a change the secret before it is
 * offered too, for workers that have not heard of the new one yet. That ends, since the old one may have leaked.
 */
final class SecretFile implements Credentials {
    private static final Logger LOG = LoggerFactory.getLogger(SecretFile.class);

    /** A file system that hangs delays a connection by this much, and the last secret is used. */
    private static final long READ_SECONDS = 2;

    private static final Duration OVERLAP = Duration.ofHours(1);

    /** The current key, and after a change the one before it. */
    private record Rotation(List<Key> keys, Instant changedAt) {}

    private final InstantSource clock;
    private final ReloadingFile<Rotation> file;

    /** Its thread ends when idle, so there is nothing to close. */
    private final Executor reader = new ThreadPoolExecutor(
            0, 1, 1, SECONDS, new LinkedBlockingQueue<>(), new DefaultThreadFactory("dovetail-secret", true));

    private CompletableFuture<Void> reading = CompletableFuture.completedFuture(null);

    SecretFile(Principal tenant, Path path, InstantSource clock) throws IOException {
        this.clock = clock;
        this.file = new ReloadingFile<>(
                () -> List.of(SmallFiles.readText(path)),
                (contents, previous) -> {
                    Key key = new Key(
                            tenant.name(),
                            ClientCredentials.secretIn(CharMatcher.whitespace().trimFrom(contents.get(0)), tenant));
                    if (previous == null || previous.keys.get(0).equals(key)) {
                        return previous == null ? new Rotation(List.of(key), Instant.EPOCH) : previous;
                    }
                    LOG.info("Read a new secret from {}.", path);
                    return new Rotation(List.of(key, previous.keys.get(0)), clock.instant());
                },
                problem -> LOG.warn(
                        "Cannot use {} ({}): {}. The secret read before stays in use.",
                        path,
                        ClientCredentials.SECRET_FILE,
                        describe(problem)));
    }

    static String describe(Exception problem) {
        return (problem instanceof IOException ? "it " : "") + problem.getMessage();
    }

    @Override
    public synchronized CompletableFuture<List<Key>> keys() {
        if (reading.isDone()) {
            reading = CompletableFuture.runAsync(file::refresh, reader);
        }
        return reading.copy().completeOnTimeout(null, READ_SECONDS, SECONDS).thenApply(done -> keysInUse(file.get()));
    }

    private List<Key> keysInUse(Rotation rotation) {
        return clock.instant().isAfter(rotation.changedAt.plus(OVERLAP)) ? rotation.keys.subList(0, 1) : rotation.keys;
    }

    @Override
    public String source() {
        return ClientCredentials.SECRET_FILE;
    }
}
