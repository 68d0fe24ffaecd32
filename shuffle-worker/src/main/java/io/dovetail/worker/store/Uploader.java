package io.dovetail.worker.store;

import io.dovetail.api.Failures;
import io.dovetail.api.net.Loop;
import io.dovetail.worker.objectstore.BucketException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what to upload next, and runs a few uploads at a time. Confined to the tier's loop. */
final class Uploader {
    private static final Logger LOG = LoggerFactory.getLogger(Uploader.class);

    /** Each takes up to 8 MB of heap for its plan. */
    private static final int MAX_UPLOADS = 4;

    /** The other uploads are kept for full disks, on which writers wait. */
    private static final int MAX_BACKUPS = 2;

    private static final long BACKOFF_MILLIS = 1_000;
    private static final int FORGET_PROBLEM_SECONDS = 3;

    private final BucketTier tier;
    private final Loop loop;
    private final List<UploadTask> running = new ArrayList<>();

    private final Set<UploadGroup.Key> startedSinceTick = new HashSet<>();

    /** When each group's last upload failed. */
    private final Map<UploadGroup.Key, Long> failedAt = new HashMap<>();

    /** Why the last upload failed. Small requests may work all the while, so the client's own view is not enough. */
    private volatile String problem = "";

    private int idleSeconds;

    Uploader(BucketTier tier) {
        this.tier = tier;
        this.loop = tier.client.loop();
    }

    String problem() {
        return problem;
    }

    void onProblem(Throwable failure) {
        problem = Failures.describe(failure);
    }

    /** Returns the partitions that no further upload may take now. */
    RoaringBitmap busyIn(EpochCatalog epoch) {
        return RoaringBitmap.or(running.stream()
                .filter(task -> task.epoch.catalog.equals(epoch))
                .map(task -> task.numbers)
                .iterator());
    }

    boolean isBusyWith(BucketEpoch epoch) {
        return running.stream().anyMatch(task -> task.epoch.equals(epoch));
    }

    List<UploadTask> runningOn(DiskSpace space) {
        return running.stream()
                .filter(task -> task.group.disk().space.equals(space))
                .toList();
    }

    /** Returns whether the group may begin an upload that frees space. */
    boolean mayStart(UploadGroup group) {
        return running.size() < MAX_UPLOADS && !failedAt.containsKey(group.key);
    }

    boolean isBusyWith(UploadGroup group) {
        return running.stream().anyMatch(task -> task.group.equals(group.key));
    }

    /** Returns the bytes that the upload will take. */
    long start(UploadGroup group, boolean isForSpace) {
        long maxBytes = tier.overflowOf(group.key.disk()).uploadBytes();
        UploadTask task = new UploadTask(tier, group, group.take(maxBytes), maxBytes, isForSpace);
        running.add(task);
        idleSeconds = 0;
        task.start().whenComplete((done, failure) -> onEnded(task, failure));
        return task.bytes();
    }

    private void onEnded(UploadTask task, @Nullable Throwable failure) {
        running.remove(task);
        Throwable cause = failure == null ? null : Failures.unwrap(failure);
        if (cause == null) {
            problem = "";
        } else if (task.checkIfNeeded()) {
            failedAt.put(task.group, loop.millis());
            if (cause instanceof BucketException) {
                onProblem(cause);
            } else if (cause instanceof UnreadableFileException && task.epoch.catalog.areAllLive(task.numbers)) {
                // The file of a released partition is rightly missing. The path is left out, since other tenants see
                // this.
                problem = "cannot upload from " + task.group.disk().directory() + ": a file cannot be read";
            } else if (!(cause instanceof IOException)) {
                LOG.error("An upload has failed.", cause);
            }
        }
        tier.overflowOf(task.group.disk()).checkSoon();
        startBackups();
    }

    /** Runs once a second. */
    void tick() {
        failedAt.values().removeIf(time -> loop.millis() - time >= BACKOFF_MILLIS);
        running.forEach(UploadTask::checkIfNeeded);
        idleSeconds = running.isEmpty() && failedAt.isEmpty() ? idleSeconds + 1 : 0;
        if (idleSeconds >= FORGET_PROBLEM_SECONDS) {
            problem = "";
        }
        startedSinceTick.clear();
        startBackups();
    }

    /**
     * Uploads what backups and a drain ask for, beginning with the epoch that has waited longest. A small group
     * gets one upload a second, so that small partitions collect and share objects.
     */
    private void startBackups() {
        List<BucketEpoch> waiting = tier.epochs().stream()
                .filter(epoch -> epoch.backup.isBehind())
                .sorted(Comparator.comparingLong(epoch -> epoch.backup.servedAt))
                .toList();
        for (BucketEpoch epoch : waiting) {
            if (!hasRoomForBackup()) {
                return;
            }
            for (UploadGroup group : epoch.backup.groupsWithout(busyIn(epoch.catalog))) {
                boolean isWorthIt = group.readyBytes >= 4L * tier.partBytes
                        || (!startedSinceTick.contains(group.key) && !isBusyWith(group));
                if (isWorthIt && hasRoomForBackup() && mayStart(group)) {
                    epoch.backup.servedAt = loop.millis();
                    startedSinceTick.add(group.key);
                    start(group, false);
                }
            }
        }
    }

    private boolean hasRoomForBackup() {
        return running.stream().filter(task -> !task.isForSpace).count() < MAX_BACKUPS;
    }
}
