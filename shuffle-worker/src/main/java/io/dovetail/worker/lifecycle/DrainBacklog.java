package io.dovetail.worker.lifecycle;

/**
 * The work that a draining worker must finish before it can leave.
 *
 * @param partitions how many committed partitions have too few replicas on workers that stay in service
 * @param soleReplicas how many of those have no replica on such a worker
 * @param blockedReason why some data cannot move, or empty
 */
public record DrainBacklog(int partitions, long bytes, int soleReplicas, int openWrites, String blockedReason) {
    static final DrainBacklog NONE = new DrainBacklog(0, 0, 0, 0, "");

    DrainBacklog withBlockedReason(String why) {
        return new DrainBacklog(partitions, bytes, soleReplicas, openWrites, why);
    }
}
