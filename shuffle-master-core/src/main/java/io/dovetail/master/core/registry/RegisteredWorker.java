package io.dovetail.master.core.registry;

import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.WorkerRef;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The master's state for one worker id, whatever its address. Times are the registry's. For the loop only. */
public final class RegisteredWorker {
    public final long id;

    /** The epochs that hold a lease on this worker. */
    public final Set<LeaseSource> leaseSources = new LinkedHashSet<>();

    /** The addresses at which this worker was the last to answer. */
    final Set<WorkerHeartbeater> heartbeaters = new LinkedHashSet<>();

    /** Where tasks and peers should reach the worker, with its zone. */
    private Endpoint endpoint;

    /** Where this master last reached the worker. */
    public Endpoint reachedAt;

    /** Null until the first heartbeat response. */
    @Nullable
    AdvertisedAddress advertisedAddress;

    /** Null while the worker is unreachable. */
    @Nullable
    WorkerStatus status;

    /** When the last heartbeat that the worker answered was sent. */
    public long lastContactAt;

    /** When the worker last became reachable. */
    public long reconnectedAt;

    /** When the worker last refused a connection or a heartbeat, which shows that it is alive. */
    long refusedAt = Long.MIN_VALUE / 2;

    /** Identifies the process that sent the last response. */
    public long incarnation;

    public boolean forwardsTaskFailures;

    /** The object store that the worker last reported, or empty. */
    public String bucketUrl = "";

    /** The epochs of which the worker may have more partitions than it last reported. */
    public Set<Long> incompleteEpochs = Set.of();

    /** When the next heartbeat is due. */
    long dueAt;

    /** Why the worker last became or stayed unreachable. */
    String lastFailure = "no answer";

    private long unreachableSince;
    private WorkerStateChanged announcedState = WorkerStateChanged.SERVING;
    private long announcedAt;

    RegisteredWorker(long id, Endpoint endpoint, long now) {
        this.id = id;
        this.endpoint = endpoint;
        this.reachedAt = endpoint;
        this.lastContactAt = now;
        this.unreachableSince = now;
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    public static List<Endpoint> endpoints(Collection<RegisteredWorker> workers) {
        return workers.stream().map(RegisteredWorker::endpoint).toList();
    }

    public WorkerRef ref() {
        return new WorkerRef(id, reachedAt, endpoint, isReachable(), acceptsPartitions());
    }

    public boolean isReachable() {
        return status != null;
    }

    void onUnreachable(String why, long now) {
        status = null;
        lastFailure = why;
        unreachableSince = now;
    }

    /** How long an unreachable worker has been so. */
    public long unreachableMillis(long now) {
        return now - unreachableSince;
    }

    /** Why an unreachable worker is so. */
    public String problem() {
        return state() == WorkerState.RESTARTING ? "it was stopped for a restart" : lastFailure;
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

    public boolean canServeReads() {
        return isReachable() && !isDrained();
    }

    public boolean hasAddress() {
        return !heartbeaters.isEmpty();
    }

    public boolean isDrained() {
        return state() == WorkerState.DRAINED;
    }

    /** Whether the worker is unreachable for a restart that it announced, and is not overdue yet. */
    public boolean isExpectedBack(long now) {
        boolean isOverdue = now - lastContactAt > announcedState.waitMillis();
        return !isReachable() && state() == WorkerState.RESTARTING && !isOverdue;
    }

    /** Whether the worker is alive but refuses this master. False once its leases have expired. */
    public boolean isRefusing(long now, JobSettings settings) {
        boolean refusedRecently = refusedAt >= lastContactAt && now - refusedAt <= settings.waitMillis();
        return refusedRecently && now - lastContactAt <= settings.leaseMillis();
    }

    /** Whether the worker's last report still counts. A drained worker's counts only for the worker wait. */
    public boolean isAliveOrExpected(long now, JobSettings settings) {
        if (isDrained()) {
            return now - announcedAt <= settings.waitMillis();
        }
        boolean answeredRecently = now - lastContactAt <= settings.waitMillis();
        return isReachable() || answeredRecently || isExpectedBack(now) || isRefusing(now, settings);
    }

    public boolean acceptsPartitions() {
        boolean isResolved = advertisedAddress != null && advertisedAddress.address != null;
        return isResolved && status != null && status.unavailableReason().isEmpty();
    }

    /** Whether the first lookup of the advertised name is still running. */
    public boolean awaitsAddress() {
        return advertisedAddress != null && !advertisedAddress.hasBeenTried();
    }

    void followAdvertisedAddress() {
        Endpoint address = advertisedAddress == null ? null : advertisedAddress.address;
        if (address != null && (!address.equals(endpoint) || !address.zone().equals(endpoint.zone()))) {
            endpoint = address;
            leaseSources.forEach(LeaseSource::onWorkerListChanged);
        }
    }

    /** The number of epochs that use the worker. Its status lacks those that this master has just added. */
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
