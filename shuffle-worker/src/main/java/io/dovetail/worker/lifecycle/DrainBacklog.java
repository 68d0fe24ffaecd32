package io.dovetail.worker.lifecycle;

/**
 * What keeps a draining worker from leaving.
 *
 * @param partitions committed here, and on too few workers that stay
 * @param soleReplicas those of them that no such worker has
 * @param blockedReason why some of it cannot move, or empty
 */
public record DrainBacklog(int partitions, long bytes, int soleReplicas, int openWrites, String blockedReason) {
    static final DrainBacklog NONE = new DrainBacklog(0, 0, 0, 0, "");

    DrainBacklog withBlockedReason(String why) {
        return new DrainBacklog(partitions, bytes, soleReplicas, openWrites, why);
    }
}
