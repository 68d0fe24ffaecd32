package io.dovetail.master.core.model;

/**
 * An immutable copy of a job's gauges, made on the master's loop so that any thread can read it.
 *
 * @param workersAvailable the workers monitored for the job that accept new partitions
 * @param workersUnreachable the workers in use that do not answer
 * @param partitions the partitions that are placed or recovered, and not released
 */
public record JobGauges(long workersAvailable, long workersInUse, long workersUnreachable, long partitions) {
    public static final JobGauges NONE = new JobGauges(0, 0, 0, 0);
}
