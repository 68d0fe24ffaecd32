package io.dovetail.worker.lifecycle;

/**
 * What keeps a draining worker from leaving.
 *
 * @param partitions committed here, and on too few workers that stay
 * @param soleCopies those of them that no such worker has
 * @param obstacle why some of it cannot move, or empty
 */
public record DrainBacklog(int partitions, long bytes, int soleCopies, int openWrites, String obstacle) {
    static final DrainBacklog NONE = new DrainBacklog(0, 0, 0, 0, "");

    DrainBacklog withObstacle(String why) {
        return new DrainBacklog(partitions, bytes, soleCopies, openWrites, why);
    }
}
