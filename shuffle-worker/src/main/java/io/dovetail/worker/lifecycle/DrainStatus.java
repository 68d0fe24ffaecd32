package io.dovetail.worker.lifecycle;

import io.dovetail.api.wire.StateMessages.DrainProgress;
import io.dovetail.api.wire.WorkerState;
import java.util.OptionalLong;

/**
 * The state of a drain, never {@code RESTARTING}, with times in milliseconds since 1970. {@code movedBytes} counts what
 * this process has copied. Since {@code blockedSince}, the drain has been blocked and has copied nothing.
 */
public record DrainStatus(
        WorkerState state,
        long startTime,
        OptionalLong deadline,
        DrainBacklog left,
        long movedBytes,
        OptionalLong blockedSince) {

    static final DrainStatus SERVING = of(WorkerState.SERVING, 0, OptionalLong.empty());

    static DrainStatus of(WorkerState state, long startTime, OptionalLong deadline) {
        return new DrainStatus(state, startTime, deadline, DrainBacklog.NONE, 0, OptionalLong.empty());
    }

    DrainStatus withDeadline(long time) {
        return new DrainStatus(state, startTime, OptionalLong.of(time), left, movedBytes, blockedSince);
    }

    DrainStatus with(DrainBacklog backlog, long moved, long now) {
        OptionalLong since = backlog.blockedReason().isEmpty()
                ? OptionalLong.empty()
                : OptionalLong.of(moved == movedBytes ? blockedSince.orElse(now) : now);
        return new DrainStatus(state, startTime, deadline, backlog, moved, since);
    }

    DrainStatus drained() {
        return new DrainStatus(
                WorkerState.DRAINED, startTime, deadline, DrainBacklog.NONE, movedBytes, OptionalLong.empty());
    }

    public boolean isOverdue(long now) {
        return state == WorkerState.DRAINING && now >= deadline.orElse(Long.MAX_VALUE);
    }

    /** Whether a worker that stops now may be restarting. A drained or overdue worker is being removed. */
    boolean mayReturn(long now) {
        return state != WorkerState.DRAINED && !isOverdue(now);
    }

    /** Why the worker takes no new partitions, or empty if it does. Details follow the first semicolon. */
    String describe() {
        return switch (state) {
            case DRAINING ->
                "it is draining; " + left.partitions() + " partitions and " + left.openWrites()
                        + " open writes are left" + (left.blockedReason().isEmpty() ? "" : "; " + left.blockedReason());
            case DRAINED -> "it is drained; 'dovetail drain --cancel' puts it back in service";
            default -> "";
        };
    }

    /** Returns the status for tenants, without the blocked reason, which names a partition and perhaps its owner. */
    DrainStatus redacted() {
        DrainBacklog redacted = left.withBlockedReason(DrainProgress.REDACTED_OBSTACLE);
        return left.blockedReason().isEmpty()
                ? this
                : new DrainStatus(state, startTime, deadline, redacted, movedBytes, blockedSince);
    }

    static String withoutDetails(String description) {
        int end = description.indexOf(';');
        return end < 0 ? description : description.substring(0, end);
    }
}
