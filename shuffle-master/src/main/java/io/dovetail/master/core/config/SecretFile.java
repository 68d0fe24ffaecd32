package io.dovetail.master.core.config;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.CharMatcher;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.Secret;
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

    private final Principal tenant;
    private final InstantSource clock;
    private final Path file;

    /** Its thread ends when idle, so there is nothing to close. */
    private final Executor reader = new ThreadPoolExecutor(
            0, 1, 1, SECONDS, new LinkedBlockingQueue<>(), new DefaultThreadFactory("dovetail-secret", true));

    private volatile List<Key> keys;
    private volatile Instant changedAt = Instant.EPOCH;
    private volatile String loggedProblem = "";
    private CompletableFuture<Void> reading = CompletableFuture.completedFuture(null);

    SecretFile(Principal tenant, Path file, InstantSource clock) throws IOException {
        this.clock = clock;
        this.tenant = tenant;
        this.file = file;
        this.keys = List.of(new Key(tenant.name(), read()));
    }

    @Override
    public synchronized CompletableFuture<List<Key>> keys() {
        if (reading.isDone()) {
            reading = CompletableFuture.runAsync(this::refresh, reader);
        }
        return reading.copy().completeOnTimeout(null, READ_SECONDS, SECONDS).thenApply(done -> keys);
    }

    private void refresh() {
        if (clock.instant().isAfter(changedAt.plus(OVERLAP))) {
            keys = List.of(keys.get(0));
        }
        try {
            Secret secret = read();
            Key last = keys.get(0);
            if (!secret.equals(last.secret())) {
                keys = List.of(new Key(tenant.name(), secret), last);
                changedAt = clock.instant();
                LOG.info("Read a new secret from {}.", file);
            }
            loggedProblem = "";
        } catch (IOException | IllegalArgumentException e) {
            String problem = String.valueOf(e.getMessage());
            if (!problem.equals(loggedProblem)) {
                LOG.warn("Cannot use {} ({}): {}. The secret read before stays in use.", file, source(), problem);
            }
            loggedProblem = problem;
        }
    }

    private Secret read() throws IOException {
        return ClientCredentials.secretIn(CharMatcher.whitespace().trimFrom(SmallFiles.read(file)), tenant);
    }

    @Override
    public String source() {
        return ClientCredentials.SECRET_FILE;
    }
}
