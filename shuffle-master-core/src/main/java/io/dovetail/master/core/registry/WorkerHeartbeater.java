package io.dovetail.master.core.registry;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.client.Connection;
import io.dovetail.api.client.RpcCall;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.wire.BucketMessages.BucketOrder;
import io.dovetail.api.wire.BucketMessages.BucketReport;
import io.dovetail.api.wire.BucketMessages.BucketStatus;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.api.wire.SessionMessages.Done;
import io.netty.handler.ssl.SslHandshakeTimeoutException;
import java.net.ProtocolException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends heartbeats to one address, and passes the responses to the epochs' trackers. For the loop only. */
final class WorkerHeartbeater {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerHeartbeater.class);
    private static final long HEARTBEAT_MILLIS = 2_000;
    private static final long RETRY_MILLIS = 500;

    final Endpoint endpoint;
    final long createdAt;

    /** The epoch of each monitor that uses this address. */
    final Map<Object, Long> monitors = new LinkedHashMap<>();

    /** The worker that last answered here. */
    @Nullable
    RegisteredWorker registered;

    /** False for an address that only a scan uses, whose failures are not logged. */
    boolean isPrimary;

    private final WorkerRegistry registry;
    private @Nullable Connection currentConnection;
    private @Nullable Connection duplicateConnection;
    private long duplicateSeenAt;
    private boolean hasDuplicateId;
    private String problem = "no answer";
    private boolean busy;
    boolean failing;
    private boolean refusedCredentials;
    private long retryAt;
    private long attemptStartedAt;

    /** The start time of the last finished attempt. */
    private long triedAt = Long.MIN_VALUE;

    WorkerHeartbeater(WorkerRegistry registry, Endpoint endpoint) {
        this.registry = registry;
        this.endpoint = endpoint;
        this.createdAt = registry.now();
    }

    boolean hasBeenTried() {
        return triedAt != Long.MIN_VALUE && !hasDuplicateId && (registered == null || !registered.awaitsAddress());
    }

    /** Whether a reachable worker with an id of its own answers at this address. */
    boolean isResponding() {
        return hasBeenTried() && !failing && registered != null && registered.isReachable();
    }

    /** Whether the last attempt failed over a key or a certificate. */
    boolean hasAuthFailure() {
        return failing && refusedCredentials;
    }

    boolean wasTriedSince(long time) {
        return triedAt >= time;
    }

    boolean isUnusable() {
        return failing || (hasBeenTried() && registered != null && !registered.acceptsPartitions());
    }

    /** Returns false, and does nothing, while the address is monitored or a heartbeat is open. */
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
            registry.client.connect(endpoint, this::sendHeartbeat, this::onFailure);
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
            // This is a second address of a reachable worker, or a second worker with the same id.
            failing = false;
            hasDuplicateId = connection.incarnation() != worker.incarnation && connection.has(Capability.CHANGES_ID);
            if (hasDuplicateId) {
                resolveDuplicateId(worker, connection);
            }
            finishAttempt(hasDuplicateId ? RETRY_MILLIS : HEARTBEAT_MILLIS);
            return;
        }
        if (!worker.isReachable()) {
            // The worker may have restarted, and it does not keep worker lists on disk.
            worker.leaseSources.forEach(source -> source.resendWorkerList(worker));
        }
        long sentAt = registry.now();
        worker.dueAt = sentAt + HEARTBEAT_MILLIS;
        List<LeaseSource> sources = List.copyOf(worker.leaseSources);
        List<Lease> leases =
                sources.stream().map(source -> source.leaseFor(worker)).toList();
        RpcCall<HeartbeatResponse> call = new RpcCall<>(registry.client.loop(), HeartbeatResponse.class);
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
                worker.bucketUrl = response.bucket().map(BucketStatus::url).orElse("");
                Map<Long, BucketReport> inBucket =
                        response.bucket().map(BucketStatus::byEpoch).orElse(Map.of());
                for (int i = 0; i < sources.size(); i++) {
                    Lease lease = leases.get(i);
                    BucketReport bucket = inBucket.getOrDefault(lease.epoch(), BucketReport.empty(lease.epoch()));
                    sources.get(i).onReport(worker, lease, response.reports().get(i), bucket, sentAt);
                }
                response.missed()
                        .forEach(missed -> sources.stream()
                                .filter(source -> source.origin().epoch() == missed.epoch())
                                .forEach(source -> source.onMissed(missed)));
                response.overflows().forEach(overflow -> registry.listener.onOverflow(worker, overflow));
                registry.listener.onDiagnostics(worker, origins(sources), response);
                response.unleased().forEach(epoch -> registry.listener.onUnclaimed(worker, epoch));
                finishAttempt(0);
            }
        });
        List<EpochOrigin> origins = origins(sources).stream()
                .filter(origin -> origin.nonce() != 0 || origin.jobEpoch() != origin.epoch())
                .toList();
        List<BucketOrder> orders = sources.stream()
                .flatMap(source -> source.bucketOrderFor(worker).stream())
                .toList();
        call.send(connection, new Heartbeat(leases, monitoredEpochsOn(worker), origins, orders));
    }

    private static List<EpochOrigin> origins(List<LeaseSource> sources) {
        return Lists.transform(sources, LeaseSource::origin);
    }

    /** The worker may only have moved here. The id is a duplicate if the old address still answers afterwards. */
    private void resolveDuplicateId(RegisteredWorker worker, Connection connection) {
        if (!connection.equals(duplicateConnection)) {
            duplicateConnection = connection;
            duplicateSeenAt = registry.now();
            worker.heartbeatBy(duplicateSeenAt + 1);
        } else if (worker.lastContactAt > duplicateSeenAt) {
            String message =
                    "The Dovetail workers at {} and {} have the same id, {}, as when they start from copies of one"
                            + " data directory. The second gets a new id.";
            LOG.warn(message, worker.reachedAt, endpoint, Ids.format(worker.id));
            duplicateConnection = null;
            registry.client.call(endpoint, new ChangeId(worker.id), Done.class);
        }
    }

    private static List<Long> monitoredEpochsOn(RegisteredWorker worker) {
        Set<Long> epochs = new LinkedHashSet<>();
        worker.heartbeaters.forEach(heartbeater -> epochs.addAll(heartbeater.monitors.values()));
        // If a job regained leadership in this process, its ended registration may be the only one with a lease.
        worker.leaseSources.stream()
                .filter(source -> !source.isEnded())
                .forEach(source -> epochs.remove(source.origin().epoch()));
        return List.copyOf(epochs);
    }

    /** Ensures that a worker which dies between two heartbeats gets no further partition. */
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
        boolean wasAvailable = before == null || before.unavailableReason().isEmpty();
        if (isPrimary && wasAvailable && !unavailableReason.isEmpty()) {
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
            worker.advertisedAddress =
                    new AdvertisedAddress(registry, endpoint, location, worker::followAdvertisedAddress);
        }
        worker.advertisedAddress.refresh();
    }

    /** Why no partition can go to this address. */
    String problem() {
        WorkerStatus status = registered == null ? null : registered.status;
        String reason = status == null ? problem : status.unavailableReason();
        return status != null && reason.isEmpty() ? "its advertised name does not resolve" : reason;
    }

    private void onFailure(Throwable cause) {
        problem = Failures.describe(cause);
        if (cause instanceof RefusedException && registered != null && registered.reachedAt.equals(endpoint)) {
            registered.refusedAt = registry.now();
        }
        markUnreachable(problem);
        if (registered != null && registered.reachedAt.equals(endpoint)) {
            registered.lastFailure = problem;
        }
        refusedCredentials = ShuffleClient.isAuthFailure(cause)
                || Throwables.getCausalChain(cause).stream()
                        .anyMatch(each ->
                                each instanceof SSLException && !(each instanceof SslHandshakeTimeoutException));
        if (!failing && registered != null && (registered.isDrained() || registered.isExpectedBack(registry.now()))) {
            LOG.info(
                    "Dovetail worker {} {}.", endpoint, registered.isDrained() ? "has left, drained" : "is restarting");
        } else if (isPrimary && !failing && !registry.isStopped()) {
            LOG.warn("Dovetail worker {} cannot be reached: {}", endpoint, problem);
        }
        failing = true;
        hasDuplicateId = false;
        finishAttempt(RETRY_MILLIS);
    }

    private void markUnreachable(String why) {
        if (registered != null && isActiveAddressOf(registered)) {
            LOG.debug("Dovetail worker {} no longer counts as reachable: {}", endpoint, why);
            registered.onUnreachable(why, registry.now());
        }
    }

    private void finishAttempt(long retryMillis) {
        busy = false;
        triedAt = attemptStartedAt;
        retryAt = registry.now() + retryMillis;
        registry.listener.onProgress();
    }
}
