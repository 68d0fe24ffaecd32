package io.dovetail.master.sim;

/** The most that a fault may cost a job that has one copy of each partition. */
enum Harm {
    NOTHING,

    /** Partitions that are being written, but none that is committed. */
    UNFINISHED_WORK,

    FINISHED_WORK
}
