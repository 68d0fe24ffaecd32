package io.dovetail.worker.store;

import io.dovetail.api.wire.RefusedException;

/** The quota and the disk space that one unfinished partition holds. Only its writer's own tasks change it. */
final class WriteAllowance {
    /** The leading bytes that come from another replica. They were charged to the quota when the write was opened. */
    final long copiedBytes;

    private final Quotas.Account account;
    private final DiskSpace space;
    private long setAsideBytes;
    private long chargedBytes;

    WriteAllowance(Quotas.Account account, DiskSpace space, long copiedBytes, long setAsideBytes) {
        this.account = account;
        this.space = space;
        this.copiedBytes = copiedBytes;
        this.setAsideBytes = setAsideBytes;
    }

    /** Charges the quota for a partition of this size, so that a retried frame is charged only once. */
    void chargeUpTo(long bytes) throws RefusedException {
        long written = Math.max(0, bytes - copiedBytes);
        if (written > chargedBytes) {
            account.charge(Quotas.Source.WRITTEN, written - chargedBytes);
            chargedBytes = written;
        }
    }

    void onAllocated(long bytes) {
        long used = Math.min(setAsideBytes, bytes);
        space.releaseSetAside(used);
        setAsideBytes -= used;
    }

    /** Returns all the space that is still set aside, and the quota beyond what stays stored. */
    void settle(long keptBytes) {
        long keptCopied = copiedAmong(keptBytes);
        account.add(Quotas.Source.WRITTEN, keptBytes - keptCopied - chargedBytes);
        account.add(Quotas.Source.COPIED, keptCopied - copiedBytes);
        onAllocated(setAsideBytes);
    }

    /** Returns how many of the partition's first bytes are copied. */
    long copiedAmong(long bytes) {
        return Math.min(copiedBytes, bytes);
    }
}
