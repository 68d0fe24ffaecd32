package io.dovetail.master.core;

import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.ControlMessages.Status;
import io.dovetail.api.wire.DepartureMessages.Notice;
import io.dovetail.api.wire.Standing;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A worker as the master knows it: by id, whatever its address. */
final class Member {
    final long id;

    /** The ledgers that hold a lease here. */
    final Set<Ledger> ledgers = new LinkedHashSet<>();

    /** The addresses at which it was the last to answer. */
    final Set<Contact> contacts = new LinkedHashSet<>();

    /** Where tasks and peers should reach it, with its zone. */
    Endpoint endpoint;

    /** Where this master last reached it. */
    Endpoint reachedAt;

    /** Null until its first report. */
    @Nullable
    Advertisement advertisement;

    /** Null while it cannot be reached. */
    @Nullable
    Status status;

    /** When the last request that it answered was sent, by the fleet's clock. */
    long heardAt;

    /** When it last answered after it could not be reached. */
    long backAt;

    /** When it last refused a connection or a renewal, which shows that it is alive. */
    long refusedAt = Long.MIN_VALUE / 2;

    /** Of the process that sent the last report. */
    long incarnation;

    boolean relaysTaskFailures;

    /** Those of which it may have more than its last report named. */
    Set<Long> incompleteEpochs = Set.of();

    /** When it should next be sent its leases. */
    long dueAt;

    private Notice notice = Notice.SERVING;
    private long noticedAt;

    Member(long id, Endpoint endpoint, long now) {
        this.id = id;
        this.endpoint = endpoint;
        this.reachedAt = endpoint;
        this.heardAt = now;
    }

    boolean isReachable() {
        return status != null;
    }

    void onNotice(Notice latest, long now) {
        if (!latest.equals(notice)) {
            notice = latest;
            noticedAt = now;
        }
    }

    Standing standing() {
        return notice.standing();
    }

    boolean hasLeft() {
        return standing() == Standing.DRAINED;
    }

    /** Whether it is away for a restart that it announced, and not yet overdue. */
    boolean isExpectedBack(long now) {
        return !isReachable() && standing() == Standing.RESTARTING && now - heardAt <= notice.waitMillis();
    }

    /** Whether it is alive but refuses this master. Once its leases have run out, that no longer matters. */
    boolean isRefusing(long now, Policy policy) {
        return now - refusedAt <= policy.waitMillis() && refusedAt >= heardAt && now - heardAt <= policy.leaseMillis();
    }

    /** Whether what it last reported still counts. One that has left may answer, but has nothing to add. */
    boolean isCountedOn(long now, Policy policy) {
        return hasLeft()
                ? now - noticedAt <= policy.waitMillis()
                : isReachable()
                        || now - heardAt <= policy.waitMillis()
                        || isExpectedBack(now)
                        || isRefusing(now, policy);
    }

    boolean takesPartitions() {
        return status != null && status.obstacle().isEmpty() && advertisement != null && advertisement.isResolved();
    }

    /** Whether the address that it advertises is being looked up for the first time. */
    boolean awaitsAddress() {
        return advertisement != null && !advertisement.hasBeenTried();
    }

    void moveTo(Endpoint address) {
        if (!address.equals(endpoint) || !address.zone().equals(endpoint.zone())) {
            endpoint = address;
            ledgers.forEach(ledger -> ledger.whereabouts().onRosterChanged());
        }
    }

    /** The epochs that use it. Its report lacks those that this master has just added. */
    int leases() {
        return Math.max(ledgers.size(), status == null ? 0 : status.leases());
    }

    long freeBytes() {
        return status == null ? 0 : status.freeBytes();
    }

    int load() {
        return status == null ? 0 : status.load();
    }

    void syncBy(long time) {
        dueAt = Math.min(dueAt, time);
    }

    @Override
    public String toString() {
        return endpoint.toString();
    }
}
