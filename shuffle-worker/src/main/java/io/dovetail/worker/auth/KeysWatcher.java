package io.dovetail.worker.auth;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.dovetail.api.io.SmallFiles;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the keys file. It compares contents, since neither times nor events show every way of replacing a file. */
public final class KeysWatcher implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KeysWatcher.class);
    private static final long POLL_MILLIS = 500;

    private final Keys keys;
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("dovetail-keys", true));
    private @Nullable String seen;
    private @Nullable String applied;
    private String loggedProblem = "";

    KeysWatcher(Keys keys) {
        this.keys = keys;
    }

    public static KeysWatcher start(Keys keys) {
        KeysWatcher watcher = new KeysWatcher(keys);
        watcher.announce();
        // A pipe can be read only once.
        if (Files.isRegularFile(keys.file())) {
            watcher.thread.scheduleWithFixedDelay(watcher::poll, POLL_MILLIS, POLL_MILLIS, MILLISECONDS);
        }
        return watcher;
    }

    /** A text counts once it has been read twice, so that a file caught half-written revokes nothing. */
    void poll() {
        String before = seen;
        seen = null;
        try {
            String text = SmallFiles.read(keys.file());
            seen = text;
            if (text.equals(before) && !text.equals(applied)) {
                if (keys.replace(text) || !loggedProblem.isEmpty()) {
                    announce();
                }
                applied = text;
                loggedProblem = "";
            }
        } catch (IOException | IllegalArgumentException e) {
            applied = null;
            String problem = keys.describe(e);
            if (!problem.equals(loggedProblem) && !thread.isShutdown()) {
                LOG.warn("{}. The keys read before stay in force.", problem);
            }
            loggedProblem = problem;
        }
    }

    private void announce() {
        LOG.info("Read the keys of {} names from {}.", keys.names().size(), keys.file());
        if (SmallFiles.isReadableByAll(keys.file())) {
            LOG.warn("Every user of this machine may read the keys file {}; run chmod o-r on it.", keys.file());
        }
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
