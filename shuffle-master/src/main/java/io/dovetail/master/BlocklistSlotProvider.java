package io.dovetail.master;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.clusterframework.types.ResourceProfile;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionGraphID;
import org.apache.flink.runtime.jobmaster.LogicalSlot;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.FlinkException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a job's tasks off a TaskManager that reaches no worker while the master does. Flink gives a failed task's slot
 * to the next task, often the same one, and its blocklist works only with speculative execution and by host. So this
 * class holds such a slot unused, since Flink would offer a returned one again, and requests another.
 *
 * <p>The TaskManager is tried again after a period that doubles each time, or sooner if the job gets no other slot. For
 * the JobMaster's main thread.
 */
final class BlocklistSlotProvider implements SlotProvider {
    private static final Logger LOG = LoggerFactory.getLogger(BlocklistSlotProvider.class);

    /** The first period, in multiples of {@code dovetail.worker-wait}. */
    private static final int FIRST_WAITS = 10;

    private static final int MAX_DOUBLINGS = 8;

    private static final class BlockedTaskManager {
        final List<LogicalSlot> held = new ArrayList<>();
        long waitsLeft;

        BlockedTaskManager(long waits) {
            waitsLeft = waits;
        }
    }

    private static final class Request {
        final ExecutionAttemptID attempt;
        final CompletableFuture<LogicalSlot> slot = new CompletableFuture<>();
        ExecutionAttemptID askedAs;
        boolean waitedOnePeriod;

        Request(ExecutionAttemptID attempt) {
            this.attempt = attempt;
            this.askedAs = attempt;
        }
    }

    private final SlotProvider delegate;
    private final ExecutionGraph graph;
    private final Duration workerWait;
    private final SchedulerHooks.Job job;
    private final Map<ExecutionAttemptID, Request> open = new LinkedHashMap<>();
    private final Map<ExecutionAttemptID, Request> byAskedAs = new HashMap<>();
    private final Map<ResourceID, BlockedTaskManager> blocked = new HashMap<>();
    private final Map<ResourceID, Integer> timesBlocked = new HashMap<>();

    /** Flink records an attempt's error after it announces the state, and before it passes the slot on. */
    private final List<Execution> justFailed = new ArrayList<>();

    private boolean unblockScheduled;

    BlocklistSlotProvider(SlotProvider delegate, ExecutionGraph graph, Duration workerWait, SchedulerHooks.Job job) {
        this.delegate = delegate;
        this.graph = graph;
        this.workerWait = workerWait;
        this.job = job;
    }

    @Override
    public CompletableFuture<LogicalSlot> request(ExecutionAttemptID attempt) {
        Execution execution = graph.getRegisteredExecutions().get(attempt);
        if (execution != null) {
            execution.getTerminalStateFuture().thenAccept(state -> {
                if (state == ExecutionState.FAILED && job.reachesWorkers()) {
                    justFailed.add(execution);
                }
            });
        }
        Request request = new Request(attempt);
        open.put(attempt, request);
        ask(request);
        return request.slot;
    }

    @Override
    public void cancel(ExecutionAttemptID attempt) {
        Request request = open.get(attempt);
        if (request != null) {
            delegate.cancel(request.askedAs);
        }
    }

    private void ask(Request request) {
        ExecutionAttemptID id = request.askedAs;
        byAskedAs.put(id, request);
        delegate.request(id).whenComplete((slot, failure) -> {
            Request owner = requireNonNull(byAskedAs.remove(id));
            try {
                if (failure == null) {
                    offer(owner, slot);
                } else {
                    fail(owner, failure);
                }
            } catch (RuntimeException e) {
                fail(owner, e);
            }
        });
    }

    private void fail(Request request, Throwable failure) {
        open.remove(request.attempt);
        request.slot.completeExceptionally(ExceptionUtils.stripCompletionException(failure));
    }

    private void offer(Request request, LogicalSlot slot) {
        justFailed.stream().filter(BlocklistSlotProvider::reachedNoWorker).forEach(this::blockTaskManagerOf);
        justFailed.clear();
        BlockedTaskManager taskManager =
                blocked.get(slot.getTaskManagerLocation().getResourceID());
        if (taskManager == null) {
            Request first = timesBlocked.isEmpty() ? request : firstInLine(request);
            if (!first.equals(request)) {
                request.askedAs = first.askedAs;
                byAskedAs.put(request.askedAs, request);
            }
            open.remove(first.attempt);
            first.slot.complete(slot);
            return;
        }
        taskManager.held.add(slot);
        // Flink keeps one slot for each id and reads only the task from it, so a new id gets another slot.
        request.askedAs = new ExecutionAttemptID(
                new ExecutionGraphID(), request.attempt.getExecutionVertexId(), request.attempt.getAttemptNumber());
        ask(request);
    }

    /**
     * Asking again puts a task behind later ones. They must not start first, since Flink never tells a running hybrid
     * consumer of a producer that is placed after it. So the oldest task that fits takes each slot.
     */
    private Request firstInLine(Request served) {
        ResourceProfile size = slotSizeOf(served);
        return open.values().stream()
                .filter(request -> slotSizeOf(request).equals(size))
                .findFirst()
                .orElse(served);
    }

    private ResourceProfile slotSizeOf(Request request) {
        return graph.getJobVertex(request.attempt.getJobVertexId()).getResourceProfile();
    }

    private static boolean reachedNoWorker(Execution failed) {
        return failed.getFailureInfo()
                .filter(failure -> WorkersUnreachableException.isIn(failure.getException()))
                .isPresent();
    }

    private void blockTaskManagerOf(Execution failed) {
        ResourceID id = failed.getAssignedResourceLocation().getResourceID();
        if (blocked.containsKey(id)) {
            return;
        }
        int doublings = Math.min(timesBlocked.merge(id, 1, Integer::sum) - 1, MAX_DOUBLINGS);
        long waits = (long) FIRST_WAITS << doublings;
        blocked.put(id, new BlockedTaskManager(waits));
        String message =
                "TaskManager {} can connect to no Dovetail worker, though the JobManager can. Job {} keeps its tasks"
                        + " off it for {} s. Check its route to the workers, its secret and its dovetail.tls.ca.";
        LOG.warn(message, id, job.title(), workerWait.multipliedBy(waits).toSeconds());
        scheduleUnblock();
    }

    private void scheduleUnblock() {
        if (!unblockScheduled && !blocked.isEmpty()) {
            unblockScheduled = true;
            graph.getJobMasterMainThreadExecutor().schedule(this::unblockIfDue, workerWait.toMillis(), MILLISECONDS);
        }
    }

    private void unblockIfDue() {
        unblockScheduled = false;
        boolean hasNoOtherSlot =
                open.values().stream().anyMatch(request -> request.waitedOnePeriod) && !runsElsewhere();
        open.values().forEach(request -> request.waitedOnePeriod = true);
        Map.copyOf(blocked).forEach((id, taskManager) -> {
            if (--taskManager.waitsLeft == 0 || hasNoOtherSlot) {
                String reason = hasNoOtherSlot ? ", since it gets no other slot" : "";
                LOG.info("Job {} tries TaskManager {} again{}.", job.title(), id, reason);
                blocked.remove(id);
                taskManager.held.forEach(
                        slot -> slot.releaseSlot(new FlinkException("Dovetail no longer avoids this slot")));
            }
        });
        scheduleUnblock();
    }

    private boolean runsElsewhere() {
        return graph.getRegisteredExecutions().values().stream()
                .map(Execution::getAssignedResourceLocation)
                .anyMatch(location -> location != null && !blocked.containsKey(location.getResourceID()));
    }
}
