package io.dovetail.master.core.config;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.collect.Lists;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.auth.TenantSecrets;
import io.dovetail.api.io.ReloadingFile;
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
import java.util.stream.Stream;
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

    /** The file's keys, and those to offer for a time after a change. */
    private record Rotation(List<Key> current, List<Key> withPrevious, Instant changedAt) {}

    private final InstantSource clock;
    private final ReloadingFile<Rotation> file;

    /** The thread ends when idle, so there is nothing to close. */
    private final Executor reader = new ThreadPoolExecutor(
            0, 1, 1, SECONDS, new LinkedBlockingQueue<>(), new DefaultThreadFactory("dovetail-secret", true));

    private CompletableFuture<Void> reading = CompletableFuture.completedFuture(null);

    SecretFile(Principal tenant, Path path, InstantSource clock) throws IOException {
        this.clock = clock;
        this.file = ReloadingFile.ofText(
                path,
                (contents, previous) -> rotate(tenant, path, contents.get(0), previous),
                problem -> LOG.warn(
                        "Cannot use {} ({}): {}. The secret read before stays in use.",
                        path,
                        SETTING,
                        describe(problem)));
    }

    private Rotation rotate(Principal tenant, Path path, String text, @Nullable Rotation previous) {
        List<Key> current = keysIn(text, tenant, path + " (" + SETTING + ")");
        if (previous == null) {
            return new Rotation(current, current, Instant.EPOCH);
        }
        if (previous.current.equals(current)) {
            return previous;
        }
        LOG.info("Read a new secret from {}.", path);
        // The start of the new secret is left from a half-written file, and must not displace the previous one.
        String newest = current.get(0).secret().reveal();
        List<Key> offered = Stream.concat(
                        current.stream(),
                        keysInUse(previous).stream()
                                .filter(key -> !newest.startsWith(key.secret().reveal())))
                .distinct()
                .limit(Key.MAX_PER_NAME)
                .toList();
        return new Rotation(current, offered, clock.instant());
    }

    /** Returns the keys, last line first, since a rotation adds the new secret below the old one. */
    static List<Key> keysIn(String text, Principal tenant, String source) {
        List<Secret> secrets =
                TenantSecrets.parse(text, tenant.name(), warning -> LOG.warn("Check {}: {}.", source, warning));
        return Lists.reverse(secrets).stream()
                .map(secret -> new Key(tenant.name(), secret))
                .toList();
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
        return clock.instant().isAfter(rotation.changedAt.plus(OVERLAP)) ? rotation.current : rotation.withPrevious;
    }

    @Override
    public String source() {
        return TenantSecrets.describeSource(SETTING, file.get().current);
    }
}
