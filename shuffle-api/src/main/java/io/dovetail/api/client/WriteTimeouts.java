package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Ids;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides when a writer has waited long enough for workers, and says why it gives up. For the loop only. */
final class WriteTimeouts {
    private final ShuffleClient client;
    private final JobDescriptor job;
    private final int partition;
    private final UnackedFrames backlog;
    private final WriteTargetSelector candidates;

    /** The workers whose last word was that the job's own data fills their disk or its quota. */
    private final Set<Endpoint> overflowed = new HashSet<>();

    private @Nullable Throwable lastCopysFailure;
    private String overflow = "";
    private boolean diskRefuses;
    private long millisWithoutCopy;
    private long millisWithoutProgress;

    WriteTimeouts(
            ShuffleClient client,
            JobDescriptor job,
            int partition,
            UnackedFrames backlog,
            WriteTargetSelector candidates) {
        this.client = client;
        this.job = job;
        this.partition = partition;
        this.backlog = backlog;
        this.candidates = candidates;
    }

    static boolean isLackOfRoom(@Nullable Throwable cause) {
        return isOverflow(cause) || RefusedException.is(cause, Reason.NO_ROOM);
    }

    private static boolean isOverflow(@Nullable Throwable cause) {
        return RefusedException.is(cause, Reason.OVER_QUOTA) || RefusedException.is(cause, Reason.TOO_LARGE);
    }

    void onProgress() {
        millisWithoutProgress = 0;
        diskRefuses = false;
    }

    void onFailure(ReplicaWriter replica, Throwable cause) {
        diskRefuses |= RefusedException.is(cause, Reason.TRY_AGAIN);
        if (replica.isInSync()) {
            lastCopysFailure = cause;
        }
        if (isOverflow(cause)) {
            overflowed.add(replica.endpoint());
        } else {
            overflowed.remove(replica.endpoint());
        }
    }

    /** The writer's error, if it failed because the job's own data filled the disks or quotas; else empty. */
    String overflow() {
        return overflow;
    }

    /** Throws once the wait is over. */
    void tick(long millis, List<ReplicaWriter> replicas, boolean isCommitting) throws IOException {
        boolean hasWork = isCommitting || !backlog.isEmpty();
        millisWithoutCopy = replicas.stream().anyMatch(ReplicaWriter::isInSync) ? 0 : millisWithoutCopy + millis;
        if (millisWithoutCopy > 0 && backlog.start() == 0 && client.health().isAnyRestarting(job.roster())) {
            millisWithoutCopy = 0;
            millisWithoutProgress = 0;
        }
        if (backlog.start() > 0) {
            if (millisWithoutCopy > job.waitMillis()) {
                throw lostCopies();
            }
        } else if (replicas.isEmpty() && !overflowed.isEmpty() && overflowed.containsAll(job.roster())) {
            throw noRoom(true);
        } else if (millisWithoutCopy >= 2 * job.waitMillis() && hasWork && candidates.hasTriedRoster()) {
            // An earlier refusal says more than a try that is still under way.
            replicas.stream()
                    .map(ReplicaWriter::endpoint)
                    .filter(worker -> !candidates.hasFailed(worker))
                    .forEach(silent -> candidates.onFailure(silent, new IOException("no answer")));
            throw new IOException("No Dovetail worker took " + name() + " within " + millisWithoutCopy / 1000
                    + " s. Check that workers run at the addresses in dovetail.workers " + job.seeds()
                    + " and have free space. Tried: " + candidates.describeFailures());
        }
        // A worker that opens the partition each time but never stores or commits it would be tried for ever.
        millisWithoutProgress = hasWork ? millisWithoutProgress + millis : 0;
        boolean waitsForDisk = diskRefuses && backlog.start() > 0;
        if (millisWithoutProgress
                > (waitsForDisk ? job.waitMillis() : 2 * (job.waitMillis() + ReplicaWriter.STALL_MILLIS))) {
            throw new IOException("No Dovetail worker has stored any more of " + name() + " for "
                    + millisWithoutProgress / 1000 + " s. Check the workers' disks and the network to them. Tried: "
                    + candidates.describeFailures());
        }
    }

    IOException lostCopies() {
        return isLackOfRoom(lastCopysFailure)
                ? noRoom(isOverflow(lastCopysFailure))
                : new IOException("Dovetail lost every copy of " + name() + " while it was being written; a higher "
                        + "dovetail.replicas lets a task outlive a worker. Tried: " + candidates.describeFailures());
    }

    private IOException noRoom(boolean isOwnData) {
        String message = "Dovetail's workers have no room for " + name() + ", which had reached " + backlog.bytes()
                + " bytes. Tried: " + candidates.describeFailures();
        overflow = isOwnData ? message : "";
        return new IOException(message);
    }

    private String name() {
        return Ids.describePartition(job.epoch(), partition);
    }
}
