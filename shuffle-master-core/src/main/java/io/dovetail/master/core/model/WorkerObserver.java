package io.dovetail.master.core.model;

import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.LeaseMessages.ResultBytes;
import java.util.List;

/** Learns what happens on one job's workers, for the job's record. Called on the master's loop. */
public interface WorkerObserver {
    WorkerObserver NONE = new WorkerObserver() {};

    default void onDelay(Delay delay) {}

    /** Gets all that the worker has of the job's results. */
    default void onResultBytes(long workerId, List<ResultBytes> sizes) {}

    /** Called twice a second for each of the job's workers that has been unreachable for {@code millis}. */
    default void onUnreachable(WorkerRef worker, long millis, String problem) {}
}
