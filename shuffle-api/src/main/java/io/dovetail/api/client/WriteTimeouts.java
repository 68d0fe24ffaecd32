package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides when a writer has waited too long for workers, and builds its error. Confined to the client's loop. */
final class WriteTimeouts {
    private final ShuffleClient client;
    private final JobDescriptor job;
    private final String name;
    private final UnackedFrames unacked;
    private final WriteTargetSelector targets;

    /** The workers whose last error was that the job's own data fills their disk or its quota. */
    private final Set<Endpoint> overflowed = new HashSet<>();

    private @Nullable Throwable lastReplicaFailure;
    private String overflow = "";
    private boolean hasDiskError;
    private long millisWithoutReplica;
    private long millisWithoutProgress;

    WriteTimeouts(
            ShuffleClient client, JobDescriptor job, String name, UnackedFrames unacked, WriteTargetSelector targets) {
        this.client = client;
        this.job = job;
        this.name = name;
        this.unacked = unacked;
        this.targets = targets;
    }

    static boolean isOutOfSpace(@Nullable Throwable cause) {
        return isOverflow(cause) || RefusedException.is(cause, Reason.NO_ROOM);
    }

    private static boolean isOverflow(@Nullable Throwable cause) {
        return RefusedException.is(cause, Reason.OVER_QUOTA) || RefusedException.is(cause, Reason.TOO_LARGE);
    }

    void onProgress() {
        millisWithoutProgress = 0;
        hasDiskError = false;
    }

    /** The wait is for a bucket now, which gets longer than a disk. */
    void onBucketProblem() {
        hasDiskError = false;
    }

    void onFailure(ReplicaWriter replica, Throwable cause) {
        hasDiskError |= RefusedException.is(cause, Reason.TRY_AGAIN);
        if (replica.isInSync()) {
            lastReplicaFailure = cause;
        }
        if (isOverflow(cause)) {
            overflowed.add(replica.endpoint);
        } else {
            overflowed.remove(replica.endpoint);
        }
    }

    /** Returns the writer's error if the job's own data filled the disks or quotas, and else an empty string. */
    String overflow() {
        return overflow;
    }

    /** Throws when a timeout has expired. */
    void tick(long millis, List<ReplicaWriter> replicas, boolean isCommitting) throws IOException {
        boolean hasWork = isCommitting || !unacked.isEmpty();
        millisWithoutReplica = replicas.stream().anyMatch(ReplicaWriter::isInSync) ? 0 : millisWithoutReplica + millis;
        if (millisWithoutReplica > 0 && unacked.start() == 0 && client.health.isAnyRestarting(job.workers())) {
            millisWithoutReplica = 0;
            millisWithoutProgress = 0;
        }
        if (unacked.start() > 0) {
            if (millisWithoutReplica > job.waitMillis()) {
                throw lostReplicas();
            }
        } else if (replicas.isEmpty() && !overflowed.isEmpty() && overflowed.containsAll(job.workers())) {
            throw outOfSpace(true);
        } else if (millisWithoutReplica >= 2 * job.waitMillis() && hasWork && targets.hasTriedAllJobWorkers()) {
            // A worker's earlier error is kept, since it says more than an attempt that is still running.
            replicas.stream()
                    .filter(replica -> !targets.hasFailed(replica.endpoint))
                    .forEach(silent -> targets.onFailure(silent.endpoint, new IOException("no answer")));
            throw new IOException("No Dovetail worker took " + name + " within " + millisWithoutReplica / 1000
                    + " s. Check that workers run at the addresses in dovetail.workers " + job.listedAddresses()
                    + " and have free space. Tried: " + targets.describeFailures());
        }
        // Without this limit, a worker that opens the partition but never stores it would be retried for ever.
        millisWithoutProgress = hasWork ? millisWithoutProgress + millis : 0;
        boolean waitsForDisk = hasDiskError && unacked.start() > 0;
        if (millisWithoutProgress
                > (waitsForDisk ? job.waitMillis() : 2 * (job.waitMillis() + ReplicaWriter.STALL_MILLIS))) {
            throw new IOException("No Dovetail worker has stored any more of " + name + " for "
                    + millisWithoutProgress / 1000 + " s. Check the workers' disks and the network to them. Tried: "
                    + targets.describeFailures());
        }
    }

    IOException lostReplicas() {
        return isOutOfSpace(lastReplicaFailure)
                ? outOfSpace(isOverflow(lastReplicaFailure))
                : new IOException("Dovetail lost every replica of " + name + " while it was being written; a higher "
                        + "dovetail.replicas lets a task outlive a worker. Tried: " + targets.describeFailures());
    }

    private IOException outOfSpace(boolean isOwnData) {
        String message = "Dovetail's workers have no space for " + name + ", which had reached " + unacked.bytes()
                + " bytes. Tried: " + targets.describeFailures();
        overflow = isOwnData ? message : "";
        return new IOException(message);
    }
}
