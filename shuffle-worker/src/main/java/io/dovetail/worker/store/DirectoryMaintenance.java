package io.dovetail.worker.store;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The background work on an epoch's folder: it compacts the journal, and does again what a failing disk has held up.
 * {@link #tick} comes from one thread, and starts one task at a time on the disk's threads.
 */
final class DirectoryMaintenance {
    private static final Logger LOG = LoggerFactory.getLogger(DirectoryMaintenance.class);
    private static final int RETRY_SECONDS = 2;

    /** A journal may have this many records that are not needed, or half as many as are. */
    private static final int SPARE_RECORDS = 1024;

    private final EpochCatalog epoch;
    private final EpochDirectory folder;
    private final CompletableFuture<Void> deleted = new CompletableFuture<>();
    private volatile boolean mustDelete;
    private volatile boolean running;
    private volatile int secondsToRest;
    private volatile String loggedProblem = "";

    DirectoryMaintenance(EpochCatalog epoch, EpochDirectory folder) {
        this.epoch = epoch;
        this.folder = folder;
    }

    EpochDirectory folder() {
        return folder;
    }

    /** Call it once a second. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // A task sets it only while it runs.
    void tick() {
        if (running || --secondsToRest > 0 || !folder.disk().isServing()) {
            return;
        }
        secondsToRest = 0;
        if (mustDelete || folder.isUnreadable() || folder.hasLeftovers() || isClaimDue() || isJournalBloated()) {
            running = true;
            folder.disk().io().execute(() -> {
                try {
                    run(this::catchUp);
                } finally {
                    running = false;
                }
            });
        }
    }

    private boolean isClaimDue() {
        return folder.journalRecords() > 0 && !epoch.claim().equals(folder.recordedClaim());
    }

    private boolean isJournalBloated() {
        long needed = epoch.partitionsOn(folder.disk());
        return folder.journalRecords() - needed > Math.max(SPARE_RECORDS, needed / 2);
    }

    private void catchUp() throws IOException {
        if (mustDelete) {
            deleteNow();
            return;
        }
        if (folder.isUnreadable()) {
            epoch.restore(folder, folder.load());
            LOG.info("{} can be read again.", folder.path());
        }
        folder.deleteLeftovers();
        if (isJournalBloated()) {
            folder.compactJournal(epoch::claim, entry -> epoch.needsRecord(folder, entry));
        } else if (isClaimDue()) {
            folder.record(epoch::claim);
        }
    }

    /** For any thread. */
    void recordClaim() {
        folder.disk().io().execute(() -> run(() -> folder.record(epoch::claim)));
    }

    /** Deletes the folder after that step. Completes once it is gone, however long the disk is away. */
    CompletableFuture<Void> deleteAfter(CompletableFuture<?> step) {
        step.thenRunAsync(
                () -> {
                    mustDelete = true;
                    run(this::deleteNow);
                },
                folder.disk().io());
        return deleted;
    }

    /** A second delete could meet the folder of a new epoch with the same number. */
    private synchronized void deleteNow() throws IOException {
        if (!deleted.isDone()) {
            folder.delete();
            deleted.complete(null);
        }
    }

    private interface Step {
        void run() throws IOException;
    }

    private void run(Step step) {
        try {
            step.run();
            loggedProblem = "";
        } catch (IOException e) {
            secondsToRest = RETRY_SECONDS;
            if (!e.toString().equals(loggedProblem)) {
                LOG.warn("Cannot bring {} up to date yet: {}", folder.path(), e.toString());
            }
            loggedProblem = e.toString();
        }
    }
}
