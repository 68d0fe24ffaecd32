package io.dovetail.worker.server;

import io.dovetail.api.wire.RefusedException;
import io.dovetail.worker.store.Shortage;
import java.util.EnumMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.atomic.LongAdder;

/** Counts one tenant's traffic and refusals. Thread-safe. */
public final class TenantMeter {
    private static final long QUOTA_LINE_MILLIS = 10_000;

    final LongAdder written = new LongAdder();
    final LongAdder read = new LongAdder();
    private final Map<Shortage, Long> refusals = new EnumMap<>(Shortage.class);
    private OptionalLong quotaLineAt = OptionalLong.empty();

    TenantMeter() {}

    public long bytesWritten() {
        return written.sum();
    }

    public long bytesRead() {
        return read.sum();
    }

    public synchronized long refusals(Shortage shortage) {
        return refusals.getOrDefault(shortage, 0L);
    }

    /** Ignores an error that is no shortage. */
    synchronized void onRefused(RefusedException refusal) {
        Shortage.of(refusal).ifPresent(shortage -> refusals.merge(shortage, 1L, Long::sum));
    }

    /** Every task of a job may hit a quota at once, and one tenant's lines must not hide another's. */
    synchronized boolean allowsQuotaLine(long now) {
        boolean isDue = quotaLineAt.isEmpty() || now - quotaLineAt.getAsLong() >= QUOTA_LINE_MILLIS;
        if (isDue) {
            quotaLineAt = OptionalLong.of(now);
        }
        return isDue;
    }
}
