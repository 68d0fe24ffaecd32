package io.dovetail.master.core.config;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.CharMatcher;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.Secret;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Supplies the secret in {@code dovetail.secret-file}, and reads the file again for new connections. After a change it
 * also offers the previous secret, for workers that lack the new one, but only for an hour, since the previous one may
 * have leaked. Safe for all threads.
 */
final class SecretFile implements Credentials {
    static final String SETTING = "dovetail.secret-file";
    private static final Logger LOG = LoggerFactory.getLogger(SecretFile.class);

    /** If the file system hangs, a connection waits this long and then uses the last secret. */
    private static final long READ_SECONDS = 2;

    private static final Duration OVERLAP = Duration.ofHours(1);

    /** The current key, and after a change the one before it. */
    private record Rotation(List<Key> keys, Instant changedAt) {}

    private final InstantSource clock;
    private final ReloadingFile<Rotation> file;

    /** The thread ends when idle, so there is nothing to close. */
    private final Executor reader = new ThreadPoolExecutor(
            0, 1, 1, SECONDS, new LinkedBlockingQueue<>(), new DefaultThreadFactory("dovetail-secret", true));

    private CompletableFuture<Void> reading = CompletableFuture.completedFuture(null);

    SecretFile(Principal tenant, Path path, InstantSource clock) throws IOException {
        this.clock = clock;
        this.file = new ReloadingFile<>(
                () -> List.of(SmallFiles.readText(path)),
                (contents, previous) -> rotate(tenant, path, contents.get(0), previous),
                problem -> LOG.warn(
                        "Cannot use {} ({}): {}. The secret read before stays in use.",
                        path,
                        source(),
                        describe(problem)));
    }

    private Rotation rotate(Principal tenant, Path path, String text, @Nullable Rotation previous) {
        Key key = new Key(tenant.name(), secretIn(CharMatcher.whitespace().trimFrom(text), tenant));
        if (previous == null || previous.keys.get(0).equals(key)) {
            return previous == null ? new Rotation(List.of(key), Instant.EPOCH) : previous;
        }
        LOG.info("Read a new secret from {}.", path);
        return new Rotation(List.of(key, previous.keys.get(0)), clock.instant());
    }

    /** Also accepts the whole line that {@code dovetail keygen} prints. */
    static Secret secretIn(String text, Principal tenant) {
        String prefix = tenant.name() + "=";
        return Secret.of(text.startsWith(prefix) ? text.substring(prefix.length()) : text);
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
        return SETTING;
    }
}
