package io.dovetail.master;

import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.jobmaster.LogicalSlot;

/** Gives the scheduler a slot for each attempt. Calls and completions are on the JobMaster's main thread. */
interface SlotProvider {
    CompletableFuture<LogicalSlot> request(ExecutionAttemptID attempt);

    /** Fails the attempt's request if that is still open, and otherwise does nothing. */
    void cancel(ExecutionAttemptID attempt);
}
