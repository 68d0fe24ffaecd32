package io.dovetail.master.core.registry;

import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.WorkerRef;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A worker as the master knows it: by id, whatever its address. */
public final class RegisteredWorker {
    public final long id;

    /** The ledgers that hold a lease here. */
    public final Set<LeaseSource> leaseSources = new LinkedHashSet<>();

    /** The addresses at which it was the last to answer. */
    public final Set<WorkerHeartbeater> heartbeaters = new LinkedHashSet<>();

    /** Where tasks and peers should reach it, with its zone. */
    private Endpoint endpoint;

    /** Where this master last reached it. */
    public Endpoint reachedAt;

    /** Null until its first report. */
    @Nullable
    AdvertisedAddress advertisedAddress;

    /** Null while it cannot be reached. */
    @Nullable
    WorkerStatus status;

    /** When the last request that it answered was sent, by the fleet's clock. */
    public long lastContactAt;

    /** When it last answered after it could not be reached. */
    public long reconnectedAt;

    /** When it last refused a connection or a renewal, which shows that it is alive. */
    long refusedAt = Long.MIN_VALUE / 2;

    /** Of the process that sent the last report. */
    long incarnation;

    public boolean forwardsTaskFailures;

    /** Those of which it may have more than its last report named. */
    public Set<Long> incompleteEpochs = Set.of();

    /** When it should next be sent its leases. */
    long dueAt;

    private WorkerStateChanged announcedState = WorkerStateChanged.SERVING;
    private long announcedAt;

    RegisteredWorker(long id, Endpoint endpoint, long now) {
        this.id = id;
        this.endpoint = endpoint;
        this.reachedAt = endpoint;
        this.lastContactAt = now;
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    public WorkerRef ref() {
        return new WorkerRef(id, reachedAt, endpoint, isReachable(), acceptsPartitions());
    }

    public boolean isReachable() {
        return status != null;
    }

    void onStateChanged(WorkerStateChanged latest, long now) {
        if (!latest.equals(announcedState)) {
            announcedState = latest;
            announcedAt = now;
        }
    }

    public WorkerState state() {
        return announcedState.state();
    }

    /** Whether it is reachable and not drained, so that what it reports can be read. */
    public boolean canServeReads() {
        return isReachable() && !isDrained();
    }

    public boolean isDrained() {
        return state() == WorkerState.DRAINED;
    }

    /** Whether it is away for a restart that it announced, and not yet overdue. */
    public boolean isExpectedBack(long now) {
        return !isReachable() && state() == WorkerState.RESTARTING && now - lastContactAt <= announcedState.waitMillis();
    }

    /** Whether it is alive but refuses this master. Once its leases have run out, that no longer matters. */
    public boolean isRefusing(long now, JobSettings settings) {
        return now - refusedAt <= settings.waitMillis()
                && refusedAt >= lastContactAt
                && now - lastContactAt <= settings.leaseMillis();
    }

    /** Whether what it last reported still counts. One that has left may answer, but has nothing to add. */
    public boolean isAliveOrExpected(long now, JobSettings settings) {
        return isDrained()
                ? now - announcedAt <= settings.waitMillis()
                : isReachable()
                        || now - lastContactAt <= settings.waitMillis()
                        || isExpectedBack(now)
                        || isRefusing(now, settings);
    }

    public boolean acceptsPartitions() {
        return status != null
                && status.unavailableReason().isEmpty()
                && advertisedAddress != null
                && advertisedAddress.isResolved();
    }

    /** Whether the address that it advertises is being looked up for the first time. */
    public boolean awaitsAddress() {
        return advertisedAddress != null && !advertisedAddress.hasBeenTried();
    }

    void moveTo(Endpoint address) {
        if (!address.equals(endpoint) || !address.zone().equals(endpoint.zone())) {
            endpoint = address;
            leaseSources.forEach(LeaseSource::onWorkerListChanged);
        }
    }

    /** The epochs that use it. Its report lacks those that this master has just added. */
    public int leases() {
        return Math.max(leaseSources.size(), status == null ? 0 : status.leases());
    }

    public long freeBytes() {
        return status == null ? 0 : status.freeBytes();
    }

    public int load() {
        return status == null ? 0 : status.load();
    }

    public void heartbeatBy(long time) {
        dueAt = Math.min(dueAt, time);
    }

    @Override
    public String toString() {
        return endpoint.toString();
    }
}
