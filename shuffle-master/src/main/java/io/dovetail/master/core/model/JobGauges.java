package io.dovetail.master.core.model;

import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.tracking.ReplicaTracker;
import java.util.Collection;
import java.util.stream.Stream;

/**
 * A job's figures at one moment, made on the master's loop so that any thread can read them.
 *
 * @param workersAvailable of those that the master watches for the job, the ones that take new partitions
 * @param workersUnreachable of the job's own, those that do not answer
 * @param partitions placed or recovered, and not released
 */
public record JobGauges(long workersAvailable, long workersInUse, long workersUnreachable, long partitions) {
    public static final JobGauges NONE = new JobGauges(0, 0, 0, 0);

    public static JobGauges of(
            Collection<RegisteredWorker> known, Collection<RegisteredWorker> roster, Stream<ReplicaTracker> ledgers) {
        return new JobGauges(
                known.stream().filter(RegisteredWorker::takesPartitions).count(),
                roster.size(),
                roster.stream().filter(worker -> !worker.isReachable()).count(),
                ledgers.mapToLong(ledger -> ledger.live().getLongCardinality()).sum());
    }
}
