package io.dovetail.api.wire;

import java.util.Arrays;

/**
 * A feature of the protocol that release 0.1.0 lacks. Hello and Welcome end with a mask of these, and a message that
 * needs one goes only to a peer that has its bit. Bits are never reused.
 */
public enum Capability {
    /** A worker tells the master which partitions readers cannot get, and which writes ran out of space. */
    FORWARDS_TASK_FAILURES(0),
    /** A worker states its incarnation in its Welcome, and accepts {@link SessionMessages.ChangeId}. */
    CHANGES_ID(1),
    /** A writer accepts {@link WriteMessages.Move}. */
    MOVES_WRITES(2),
    /** Job records have their diagnostics, and a worker forwards {@link LeaseMessages.Delay}s and its results' sizes. */
    DIAGNOSES_JOBS(3),
    /** A worker accepts {@link StateMessages.AnnounceState}, and the states in a poll's response. */
    TRACKS_WORKER_STATES(4),
    /** A peer tells partitions in an object store from those on a disk, and accepts {@link WriteMessages.Throttled}. */
    KNOWS_BUCKETS(5);

    public static final long ALL =
            Arrays.stream(values()).mapToLong(capability -> capability.mask).sum();

    private final long mask;

    Capability(int bit) {
        this.mask = 1L << bit;
    }

    public boolean isIn(long capabilities) {
        return (capabilities & mask) != 0;
    }
}
