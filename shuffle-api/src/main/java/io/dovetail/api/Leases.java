package io.dovetail.api;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Duration;

/** The limit on the length of a lease. */
public final class Leases {
    public static final Duration MAX = Duration.ofDays(7);

    private Leases() {}

    public static void check(long millis) {
        checkArgument(millis > 0 && millis <= MAX.toMillis(), "a lease of %s ms is not within 7 days", millis);
    }
}
