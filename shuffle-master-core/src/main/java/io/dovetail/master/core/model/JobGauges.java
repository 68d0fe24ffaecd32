package io.dovetail.master.core.model;

/**
 * A job's figures at one moment, made on the master's loop so that any thread can read them.
 *
 * @param workersAvailable of those that the master watches for the job, the ones that take new partitions
 * @param workersUnreachable of the job's own, those that do not answer
 * @param partitions placed or recovered, and not released
 */
public record JobGauges(long workersAvailable, long workersInUse, long workersUnreachable, long partitions) {
    public static final JobGauges NONE = new JobGauges(0, 0, 0, 0);
}
