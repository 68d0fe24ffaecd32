package io.dovetail.worker.store;

import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Limits the bytes that each job and each tenant stores here, committed or not. Thread-safe. */
public final class Quotas {
    public static final long UNLIMITED = Long.MAX_VALUE;

    /** Bytes from a drain or a repair count separately against the same limits, so they never fail a task's write. */
    enum Source {
        WRITTEN,
        COPIED
    }

    private record OwnerKey(String owner, Source source) {}

    private final Function<String, QuotaLimits> limits;
    private final Map<OwnerKey, Long> bytesByOwner = new HashMap<>();

    /** {@code limits} gives an owner's current limits, and must not block. A lowered limit only refuses more bytes. */
    public Quotas(Function<String, QuotaLimits> limits) {
        this.limits = limits;
    }

    public Quotas(long tenantBytes, long jobBytes) {
        QuotaLimits fixed = QuotaLimits.ofFlags(tenantBytes, jobBytes);
        this.limits = owner -> fixed;
    }

    public static boolean hasCaused(RefusedException refusal) {
        return Shortage.of(refusal).equals(Optional.of(Shortage.QUOTA));
    }

    public QuotaLimits limitsOf(String owner) {
        return limits.apply(owner);
    }

    /** Returns the bytes that count when one of the owner's tasks writes. */
    public synchronized long writtenBytesOf(String owner) {
        return bytesByOwner.getOrDefault(new OwnerKey(owner, Source.WRITTEN), 0L);
    }

    private static String format(long bytes) {
        int unit = Math.min(4, Long.numberOfTrailingZeros(bytes) / 10);
        return (bytes >> (10 * unit)) + (unit == 0 ? " bytes" : " " + "KMGT".charAt(unit - 1) + "B");
    }

    /** One epoch's owner and bytes. The arrays hold one count for each {@link Source}. */
    @SuppressWarnings("EnumOrdinal") // The indexes never leave this class.
    final class Account {
        private final long[] ofEpoch = new long[Source.values().length];

        /** All epochs of a recovered job share this. */
        private long[] ofJob = new long[Source.values().length];

        /** Null until a journal or a client has named the owner. */
        private @Nullable String owner;

        String owner() {
            synchronized (Quotas.this) {
                return owner == null ? "" : owner;
            }
        }

        boolean hasOwner() {
            synchronized (Quotas.this) {
                return owner != null;
            }
        }

        /** Does nothing once there is an owner. */
        void assign(String name) {
            synchronized (Quotas.this) {
                if (owner == null) {
                    reassign(() -> owner = name);
                }
            }
        }

        /** Counts this epoch towards the other epoch's job from now on. */
        void joinJobOf(Account other) {
            synchronized (Quotas.this) {
                if (!isOfSameJob(other)) {
                    reassign(() -> ofJob = other.ofJob);
                }
            }
        }

        /** Returns an object that is equal for all epochs of one job. */
        Object job() {
            synchronized (Quotas.this) {
                return ofJob;
            }
        }

        boolean isOfSameJob(Account other) {
            synchronized (Quotas.this) {
                return ofJob == other.ofJob;
            }
        }

        private void reassign(Runnable change) {
            long written = ofEpoch[Source.WRITTEN.ordinal()];
            long copied = ofEpoch[Source.COPIED.ordinal()];
            add(Source.WRITTEN, -written);
            add(Source.COPIED, -copied);
            change.run();
            add(Source.WRITTEN, written);
            add(Source.COPIED, copied);
        }

        /** Throws if this many more bytes would exceed a quota. */
        void check(Source source, long more) throws RefusedException {
            // After a quota is lowered, the excess of one source must not refuse a write that adds only to the other.
            if (more == 0) {
                return;
            }
            synchronized (Quotas.this) {
                QuotaLimits current = limitsOf(owner());
                long stored = ofJob[source.ordinal()];
                if (more > current.job().bytes() - stored) {
                    throw quotaError(Reason.OVER_QUOTA, "the job", "quota.job", current.job());
                }
                long ofOwner = bytesByOwner.getOrDefault(new OwnerKey(owner(), source), 0L);
                if (more > current.tenant().bytes() - ofOwner) {
                    // The tenant's other jobs may be gone by the next attempt.
                    boolean isOwnData = stored + more >= ofOwner - stored;
                    String who = "the jobs of " + (owner().isEmpty() ? "all users" : "tenant " + owner());
                    throw quotaError(
                            isOwnData ? Reason.OVER_QUOTA : Reason.NO_ROOM, who, "quota.tenant", current.tenant());
                }
            }
        }

        void charge(Source source, long more) throws RefusedException {
            synchronized (Quotas.this) {
                check(source, more);
                add(source, more);
            }
        }

        /** Adds a committed partition without checking the quota. A sign of -1 subtracts it. */
        void add(Footprint partition, int sign) {
            long copied = partition.copiedBytes();
            add(Source.COPIED, sign * copied);
            add(Source.WRITTEN, sign * (partition.bytes() - copied));
        }

        void add(Source source, long change) {
            synchronized (Quotas.this) {
                ofEpoch[source.ordinal()] += change;
                ofJob[source.ordinal()] += change;
                OwnerKey key = new OwnerKey(owner(), source);
                bytesByOwner.merge(key, change, Long::sum);
                bytesByOwner.remove(key, 0L);
            }
        }

        private RefusedException quotaError(Reason reason, String who, String quota, QuotaLimits.Limit limit) {
            String why = who + " would store more on this worker than its " + quota + " of " + format(limit.bytes());
            return Shortage.QUOTA.refusal(
                    reason, why + "; shuffle less data, add workers, or raise " + limit.setting());
        }
    }
}
