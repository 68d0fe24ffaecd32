package io.dovetail.master.core.registry;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.client.Connection;
import io.dovetail.api.client.RpcCall;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.api.wire.SessionMessages.Done;
import java.net.ProtocolException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An address at which the master looks for a worker, and the exchange of leases and reports with it. */
public final class WorkerHeartbeater {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerHeartbeater.class);
    private static final long HEARTBEAT_MILLIS = 2_000;
    private static final long RETRY_MILLIS = 500;

    private final WorkerRegistry registry;
    private final ShuffleClient client;
    private final Endpoint endpoint;
    private final long createdAt;
    private final Set<MonitoredWorkers> monitors = new LinkedHashSet<>();
    private @Nullable RegisteredWorker registered;
    private @Nullable Connection currentConnection;
    private @Nullable Connection duplicateConnection;
    private long duplicateSeenAt;
    private boolean hasDuplicateId;
    private String problem = "no answer";
    private boolean busy;
    private boolean failing;
    private long retryAt;
    private long attemptStartedAt;

    /** When the last attempt that has ended began. */
    private long triedAt = Long.MIN_VALUE;

    /** False for an address that a search only passes by, which is not worth a line in the log. */
    private boolean isPrimary;

    WorkerHeartbeater(WorkerRegistry registry, ShuffleClient client, Endpoint endpoint) {
        this.registry = registry;
        this.client = client;
        this.endpoint = endpoint;
        this.createdAt = registry.now();
    }

    Endpoint endpoint() {
        return endpoint;
    }

    long createdAt() {
        return createdAt;
    }

    /** The worker that last answered here. */
    @Nullable
    RegisteredWorker registered() {
        return registered;
    }

    boolean hasBeenTried() {
        return triedAt != Long.MIN_VALUE && !hasDuplicateId && (registered == null || !registered.awaitsAddress());
    }

    /** Whether a worker of its own answers here, whose reports the master gets. */
    boolean isResponding() {
        return hasBeenTried() && !failing && registered != null && registered.isReachable();
    }

    boolean wasTriedSince(long time) {
        return triedAt >= time;
    }

    boolean isUnusable() {
        return failing || (hasBeenTried() && registered != null && !registered.acceptsPartitions());
    }

    public boolean isPrimary() {
        return isPrimary;
    }

    void setPrimary() {
        isPrimary = true;
    }

    void addMonitor(MonitoredWorkers monitored) {
        monitors.add(monitored);
        heartbeatIfDue();
    }

    void removeMonitor(MonitoredWorkers monitored) {
        monitors.remove(monitored);
    }

    /** Returns false, and does nothing, while it is watched or waits for an answer. */
    boolean closeIfUnused() {
        if (busy || !monitors.isEmpty()) {
            return false;
        }
        markUnreachable("it is no longer needed");
        setRegistered(null);
        if (currentConnection != null) {
            currentConnection.closeIfIdle();
        }
        return true;
    }

    private void setRegistered(@Nullable RegisteredWorker worker) {
        if (registered != null) {
            registered.heartbeaters.remove(this);
        }
        registered = worker;
        if (worker != null) {
            worker.heartbeaters.add(this);
        }
    }

    void heartbeatIfDue() {
        long dueAt = registered != null && isActiveAddressOf(registered) ? registered.dueAt : retryAt;
        if (!busy && registry.now() >= dueAt) {
            busy = true;
            attemptStartedAt = registry.now();
            client.connect(endpoint, this::sendHeartbeat, this::onFailure);
        }
    }

    private boolean isActiveAddressOf(RegisteredWorker worker) {
        return worker.isReachable() && worker.reachedAt.equals(endpoint);
    }

    private void sendHeartbeat(Connection connection) {
        markUnreachableOnClose(connection);
        RegisteredWorker worker = registry.register(connection.workerId(), endpoint);
        if (!worker.equals(registered)) {
            markUnreachable("another worker answers there");
            setRegistered(worker);
        }
        if (worker.isReachable() && !isActiveAddressOf(worker)) {
            // A second address of a worker that is in touch, or a second worker with its id.
            failing = false;
            hasDuplicateId = connection.incarnation() != worker.incarnation && connection.has(Capability.CHANGES_ID);
            if (hasDuplicateId) {
                resolveDuplicateId(worker, connection);
            }
            finishAttempt(hasDuplicateId ? RETRY_MILLIS : HEARTBEAT_MILLIS);
            return;
        }
        if (!worker.isReachable()) {
            // It may have restarted, and rosters are not kept on disk.
            worker.leaseSources.forEach(source -> source.resendWorkerList(worker));
        }
        long sentAt = registry.now();
        worker.dueAt = sentAt + HEARTBEAT_MILLIS;
        List<LeaseSource> sources = List.copyOf(worker.leaseSources);
        List<Lease> leases =
                sources.stream().map(source -> source.leaseFor(worker)).toList();
        RpcCall<HeartbeatResponse> call = new RpcCall<>(client.loop(), HeartbeatResponse.class);
        call.answer().whenComplete((response, failure) -> {
            if (failure != null) {
                onFailure(failure);
            } else if (response.reports().size() != sources.size()) {
                onFailure(new ProtocolException("its report does not match the leases"));
            } else {
                worker.onStateChanged(connection.announcedState(), registry.now());
                worker.incarnation = connection.incarnation();
                worker.forwardsTaskFailures = connection.has(Capability.FORWARDS_TASK_FAILURES);
                onReport(worker, response, sentAt);
                worker.incompleteEpochs = Set.copyOf(response.incomplete());
                for (int i = 0; i < sources.size(); i++) {
                    sources.get(i)
                            .onReport(worker, leases.get(i), response.reports().get(i), sentAt);
                }
                response.missed()
                        .forEach(missed -> sources.stream()
                                .filter(source -> source.origin().epoch() == missed.epoch())
                                .forEach(source -> source.onMissed(missed)));
                response.overflows().forEach(overflow -> registry.onOverflow(worker, overflow));
                registry.onUnclaimed(worker, response.unclaimed());
                finishAttempt(0);
            }
        });
        List<EpochOrigin> origins = sources.stream()
                .map(LeaseSource::origin)
                .filter(origin -> origin.nonce() != 0 || origin.jobEpoch() != origin.epoch())
                .toList();
        call.send(connection, new Heartbeat(leases, monitoredEpochsOn(worker), origins));
    }

    /** The worker may only have restarted here. It has a twin if it answers at its old address afterwards. */
    private void resolveDuplicateId(RegisteredWorker worker, Connection connection) {
        if (!connection.equals(duplicateConnection)) {
            duplicateConnection = connection;
            duplicateSeenAt = registry.now();
            worker.heartbeatBy(duplicateSeenAt + 1);
        } else if (worker.lastContactAt > duplicateSeenAt) {
            LOG.warn(
                    "The Dovetail workers at {} and {} have the same id, {}, as when they start from copies of one folder. The second gets a new id.",
                    worker.reachedAt,
                    endpoint,
                    Ids.format(worker.id));
            duplicateConnection = null;
            client.call(endpoint, new ChangeId(worker.id), Done.class);
        }
    }

    private static List<Long> monitoredEpochsOn(RegisteredWorker worker) {
        Set<Long> epochs = new LinkedHashSet<>();
        worker.heartbeaters.forEach(
                heartbeater -> heartbeater.monitors.forEach(monitored -> epochs.add(monitored.epoch())));
        // Of a job that regained leadership in this process, only the ended registration may have the lease.
        worker.leaseSources.stream()
                .filter(source -> !source.isEnded())
                .forEach(source -> epochs.remove(source.origin().epoch()));
        return List.copyOf(epochs);
    }

    /** A worker that dies between two syncs gets no further partition. */
    private void markUnreachableOnClose(Connection connection) {
        if (!connection.equals(currentConnection)) {
            currentConnection = connection;
            connection.closed().thenAccept(cause -> {
                if (connection.equals(currentConnection)) {
                    if (registered != null && isActiveAddressOf(registered)) {
                        registered.onStateChanged(connection.announcedState(), registry.now());
                    }
                    markUnreachable(Failures.describe(cause));
                }
            });
        }
    }

    private void onReport(RegisteredWorker worker, HeartbeatResponse response, long sentAt) {
        WorkerStatus before = worker.status;
        String unavailableReason = response.status().unavailableReason();
        if (before == null && isPrimary) {
            LOG.info("Dovetail worker {} answers at {}.", Ids.format(worker.id), endpoint);
        }
        if (isPrimary
                && !unavailableReason.isEmpty()
                && (before == null || before.unavailableReason().isEmpty())) {
            LOG.warn("Dovetail worker {} takes no new partitions: {}", endpoint, unavailableReason);
        }
        failing = false;
        hasDuplicateId = false;
        worker.reachedAt = endpoint;
        worker.status = response.status();
        worker.lastContactAt = sentAt;
        worker.reconnectedAt = before == null ? registry.now() : worker.reconnectedAt;
        WorkerLocation location = response.status().location();
        if (worker.advertisedAddress == null || !worker.advertisedAddress.isOf(endpoint, location)) {
            worker.advertisedAddress = new AdvertisedAddress(registry.clock(), client.network(), worker, location);
        }
        worker.advertisedAddress.refresh();
    }

    /** Why no partition can go to this address. */
    String problem() {
        WorkerStatus status = registered == null ? null : registered.status;
        return status == null
                ? problem
                : status.unavailableReason().isEmpty()
                        ? "its advertised name does not resolve"
                        : status.unavailableReason();
    }

    private void onFailure(Throwable cause) {
        problem = Failures.describe(cause);
        if (cause instanceof RefusedException && registered != null && registered.reachedAt.equals(endpoint)) {
            registered.refusedAt = registry.now();
        }
        markUnreachable(Failures.describe(cause));
        if (!failing && registered != null && (registered.isDrained() || registered.isExpectedBack(registry.now()))) {
            LOG.info(
                    "Dovetail worker {} {}.", endpoint, registered.isDrained() ? "has left, drained" : "is restarting");
        } else if (isPrimary && !failing && !registry.isStopped()) {
            LOG.warn("Dovetail worker {} cannot be reached: {}", endpoint, Failures.describe(cause));
        }
        failing = true;
        hasDuplicateId = false;
        finishAttempt(RETRY_MILLIS);
    }

    private void markUnreachable(String why) {
        if (registered != null && isActiveAddressOf(registered)) {
            LOG.debug("Lost touch with Dovetail worker {}: {}", endpoint, why);
            registered.status = null;
        }
    }

    private void finishAttempt(long retryMillis) {
        busy = false;
        triedAt = attemptStartedAt;
        retryAt = registry.now() + retryMillis;
        registry.onProgress();
    }
}
