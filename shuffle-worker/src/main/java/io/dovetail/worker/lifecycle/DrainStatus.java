package io.dovetail.worker.lifecycle;

import io.dovetail.api.wire.WorkerState;
import java.util.OptionalLong;

/**
 * Where a drain stands. Times are in milliseconds since 1970.
 *
 * @param state any but {@link WorkerState#RESTARTING}
 * @param movedBytes of the copies that this process has made for it
 * @param blockedSince since when an obstacle has let nothing move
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

    DrainStatus with(DrainBacklog remainder, long moved, long now) {
        OptionalLong since = remainder.blockedReason().isEmpty()
                ? OptionalLong.empty()
                : OptionalLong.of(moved == movedBytes ? blockedSince.orElse(now) : now);
        return new DrainStatus(state, startTime, deadline, remainder, moved, since);
    }

    DrainStatus drained() {
        return new DrainStatus(
                WorkerState.DRAINED, startTime, deadline, DrainBacklog.NONE, movedBytes, OptionalLong.empty());
    }

    public boolean isOverdue(long now) {
        return state == WorkerState.DRAINING && now >= deadline.orElse(Long.MAX_VALUE);
    }

    /**
     * Whether a worker that stops now may be restarting. One that is drained, or past its deadline, is being removed.
     */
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

    /** For tenants. An obstacle names the partition that cannot move, and perhaps its owner. */
    DrainStatus redacted() {
        DrainBacklog redacted = left.withBlockedReason("it is held up, and 'dovetail drain' says why");
        return left.blockedReason().isEmpty()
                ? this
                : new DrainStatus(state, startTime, deadline, redacted, movedBytes, blockedSince);
    }

    static String headline(String description) {
        int end = description.indexOf(';');
        return end < 0 ? description : description.substring(0, end);
    }
}
