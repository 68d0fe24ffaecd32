package io.dovetail.worker.drain;

import io.dovetail.api.wire.Standing;
import java.util.OptionalLong;

/**
 * Where a drain stands. Times are in milliseconds since 1970.
 *
 * @param state any but {@link Standing#RESTARTING}
 * @param movedBytes of the copies that this process has made for it
 * @param blockedSince since when an obstacle has let nothing move
 */
public record Progress(
        Standing state,
        long startTime,
        OptionalLong deadline,
        Remainder left,
        long movedBytes,
        OptionalLong blockedSince) {

    static final Progress SERVING = of(Standing.SERVING, 0, OptionalLong.empty());

    static Progress of(Standing state, long startTime, OptionalLong deadline) {
        return new Progress(state, startTime, deadline, Remainder.NONE, 0, OptionalLong.empty());
    }

    Progress withDeadline(long time) {
        return new Progress(state, startTime, OptionalLong.of(time), left, movedBytes, blockedSince);
    }

    Progress with(Remainder remainder, long moved, long now) {
        OptionalLong since = remainder.obstacle().isEmpty()
                ? OptionalLong.empty()
                : OptionalLong.of(moved == movedBytes ? blockedSince.orElse(now) : now);
        return new Progress(state, startTime, deadline, remainder, moved, since);
    }

    Progress drained() {
        return new Progress(Standing.DRAINED, startTime, deadline, Remainder.NONE, movedBytes, OptionalLong.empty());
    }

    boolean isOverdue(long now) {
        return state == Standing.DRAINING && now >= deadline.orElse(Long.MAX_VALUE);
    }

    /** Whether a worker that stops now may be restarting. One that is drained, or past its deadline, is being removed. */
    boolean mayReturn(long now) {
        return state != Standing.DRAINED && !isOverdue(now);
    }

    /** Why the worker takes no new partitions, or empty if it does. Details follow the first semicolon. */
    String describe() {
        return switch (state) {
            case DRAINING ->
                "it is draining; " + left.partitions() + " partitions and " + left.openWrites()
                        + " open writes are left" + (left.obstacle().isEmpty() ? "" : "; " + left.obstacle());
            case DRAINED -> "it is drained; 'dovetail drain --cancel' puts it back in service";
            default -> "";
        };
    }

    /** For tenants. An obstacle names the partition that cannot move, and perhaps its owner. */
    Progress discreet() {
        return left.obstacle().isEmpty()
                ? this
                : new Progress(
                        state,
                        startTime,
                        deadline,
                        left.withObstacle("it is held up, and 'dovetail drain' says why"),
                        movedBytes,
                        blockedSince);
    }

    static String headline(String description) {
        int end = description.indexOf(';');
        return end < 0 ? description : description.substring(0, end);
    }
}
