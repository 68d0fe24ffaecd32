package io.dovetail.master.core.registry;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.client.Connection;
import io.dovetail.api.client.RpcCall;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.ControlMessages.EpochOrigin;
import io.dovetail.api.wire.ControlMessages.Heartbeat;
import io.dovetail.api.wire.ControlMessages.HeartbeatResponse;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.api.wire.ControlMessages.WorkerStatus;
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
    private static final long SYNC_MILLIS = 2_000;
    private static final long RETRY_MILLIS = 500;

    private final WorkerRegistry fleet;
    private final ShuffleClient client;
    private final Endpoint endpoint;
    private final long madeAt;
    private final Set<MonitoredWorkers> watches = new LinkedHashSet<>();
    private @Nullable RegisteredWorker member;
    private @Nullable Connection watched;
    private @Nullable Connection toTwin;
    private long twinSeenAt;
    private boolean hasTwin;
    private String problem = "no answer";
    private boolean busy;
    private boolean failing;
    private long retryAt;
    private long askedAt;

    /** When the last attempt that has ended began. */
    private long triedAt = Long.MIN_VALUE;

    /** False for an address that a search only passes by, which is not worth a line in the log. */
    private boolean matters;

    WorkerHeartbeater(WorkerRegistry fleet, ShuffleClient client, Endpoint endpoint) {
        this.fleet = fleet;
        this.client = client;
        this.endpoint = endpoint;
        this.madeAt = fleet.now();
    }

    Endpoint endpoint() {
        return endpoint;
    }

    long madeAt() {
        return madeAt;
    }

    /** The worker that last answered here. */
    @Nullable
    RegisteredWorker member() {
        return member;
    }

    boolean hasBeenTried() {
        return triedAt != Long.MIN_VALUE && !hasTwin && (member == null || !member.awaitsAddress());
    }

    /** Whether a worker of its own answers here, whose reports the master gets. */
    boolean isInTouch() {
        return hasBeenTried() && !failing && member != null && member.isReachable();
    }

    boolean wasTriedSince(long time) {
        return triedAt >= time;
    }

    boolean isOfNoUse() {
        return failing || (hasBeenTried() && member != null && !member.takesPartitions());
    }

    public boolean matters() {
        return matters;
    }

    void setMatters() {
        matters = true;
    }

    void addWatch(MonitoredWorkers watch) {
        watches.add(watch);
        syncIfDue();
    }

    void removeWatch(MonitoredWorkers watch) {
        watches.remove(watch);
    }

    /** Returns false, and does nothing, while it is watched or waits for an answer. */
    boolean closeIfUnused() {
        if (busy || !watches.isEmpty()) {
            return false;
        }
        markUnreachable("it is no longer needed");
        setMember(null);
        if (watched != null) {
            watched.closeIfIdle();
        }
        return true;
    }

    private void setMember(@Nullable RegisteredWorker worker) {
        if (member != null) {
            member.contacts.remove(this);
        }
        member = worker;
        if (worker != null) {
            worker.contacts.add(this);
        }
    }

    void syncIfDue() {
        long dueAt = member != null && speaksFor(member) ? member.dueAt : retryAt;
        if (!busy && fleet.now() >= dueAt) {
            busy = true;
            askedAt = fleet.now();
            client.connect(endpoint, this::sync, this::onFailure);
        }
    }

    private boolean speaksFor(RegisteredWorker worker) {
        return worker.isReachable() && worker.reachedAt.equals(endpoint);
    }

    private void sync(Connection connection) {
        watch(connection);
        RegisteredWorker worker = fleet.member(connection.workerId(), endpoint);
        if (!worker.equals(member)) {
            markUnreachable("another worker answers there");
            setMember(worker);
        }
        if (worker.isReachable() && !speaksFor(worker)) {
            // A second address of a worker that is in touch, or a second worker with its id.
            failing = false;
            hasTwin = connection.incarnation() != worker.incarnation && connection.has(Capability.CHANGES_ID);
            if (hasTwin) {
                separate(worker, connection);
            }
            end(hasTwin ? RETRY_MILLIS : SYNC_MILLIS);
            return;
        }
        if (!worker.isReachable()) {
            // It may have restarted, and rosters are not kept on disk.
            worker.ledgers.forEach(ledger -> ledger.tellRosterAgain(worker));
        }
        long sentAt = fleet.now();
        worker.dueAt = sentAt + SYNC_MILLIS;
        List<LeaseSource> ledgers = List.copyOf(worker.ledgers);
        List<Lease> leases =
                ledgers.stream().map(ledger -> ledger.leaseFor(worker)).toList();
        RpcCall<HeartbeatResponse> call = new RpcCall<>(client.loop(), HeartbeatResponse.class);
        call.answer().whenComplete((report, failure) -> {
            if (failure != null) {
                onFailure(failure);
            } else if (report.holdings().size() != ledgers.size()) {
                onFailure(new ProtocolException("its report does not match the leases"));
            } else {
                worker.onNotice(connection.notice(), fleet.now());
                worker.incarnation = connection.incarnation();
                worker.relaysTaskFailures = connection.has(Capability.RELAYS_TASK_FAILURES);
                onReport(worker, report, sentAt);
                worker.incompleteEpochs = Set.copyOf(report.incomplete());
                for (int i = 0; i < ledgers.size(); i++) {
                    ledgers.get(i)
                            .onReport(worker, leases.get(i), report.holdings().get(i), sentAt);
                }
                report.missed()
                        .forEach(missed -> ledgers.stream()
                                .filter(ledger -> ledger.origin().epoch() == missed.epoch())
                                .forEach(ledger -> ledger.onMissed(missed)));
                report.overflows().forEach(overflow -> fleet.onOverflow(worker, overflow));
                fleet.onUnclaimed(worker, report.unclaimed());
                end(0);
            }
        });
        List<EpochOrigin> origins = ledgers.stream()
                .map(LeaseSource::origin)
                .filter(origin -> origin.nonce() != 0 || origin.jobEpoch() != origin.epoch())
                .toList();
        call.send(connection, new Heartbeat(leases, soughtOn(worker), origins));
    }

    /** The worker may only have restarted here. It has a twin if it answers at its old address afterwards. */
    private void separate(RegisteredWorker worker, Connection connection) {
        if (!connection.equals(toTwin)) {
            toTwin = connection;
            twinSeenAt = fleet.now();
            worker.syncBy(twinSeenAt + 1);
        } else if (worker.heardAt > twinSeenAt) {
            LOG.warn(
                    "The Dovetail workers at {} and {} have the same id, {}, as when they start from copies of one folder. The second gets a new id.",
                    worker.reachedAt,
                    endpoint,
                    Ids.format(worker.id));
            toTwin = null;
            client.call(endpoint, new ChangeId(worker.id), Done.class);
        }
    }

    private static List<Long> soughtOn(RegisteredWorker worker) {
        Set<Long> epochs = new LinkedHashSet<>();
        worker.contacts.forEach(contact -> contact.watches.forEach(watch -> epochs.add(watch.epoch())));
        // Of a job that regained leadership in this process, only the ended registration may have the lease.
        worker.ledgers.stream()
                .filter(ledger -> !ledger.isEnded())
                .forEach(ledger -> epochs.remove(ledger.origin().epoch()));
        return List.copyOf(epochs);
    }

    /** A worker that dies between two syncs gets no further partition. */
    private void watch(Connection connection) {
        if (!connection.equals(watched)) {
            watched = connection;
            connection.closed().thenAccept(cause -> {
                if (connection.equals(watched)) {
                    if (member != null && speaksFor(member)) {
                        member.onNotice(connection.notice(), fleet.now());
                    }
                    markUnreachable(Failures.describe(cause));
                }
            });
        }
    }

    private void onReport(RegisteredWorker worker, HeartbeatResponse report, long sentAt) {
        WorkerStatus before = worker.status;
        String obstacle = report.status().obstacle();
        if (before == null && matters) {
            LOG.info("Dovetail worker {} answers at {}.", Ids.format(worker.id), endpoint);
        }
        if (matters
                && !obstacle.isEmpty()
                && (before == null || before.obstacle().isEmpty())) {
            LOG.warn("Dovetail worker {} takes no new partitions: {}", endpoint, obstacle);
        }
        failing = false;
        hasTwin = false;
        worker.reachedAt = endpoint;
        worker.status = report.status();
        worker.heardAt = sentAt;
        worker.backAt = before == null ? fleet.now() : worker.backAt;
        WorkerLocation site = report.status().site();
        if (worker.advertisement == null || !worker.advertisement.isOf(endpoint, site)) {
            worker.advertisement = new AdvertisedAddress(fleet.clock(), client.network(), worker, site);
        }
        worker.advertisement.refresh();
    }

    /** Why no partition can go to this address. */
    String problem() {
        WorkerStatus status = member == null ? null : member.status;
        return status == null
                ? problem
                : status.obstacle().isEmpty() ? "its advertised name does not resolve" : status.obstacle();
    }

    private void onFailure(Throwable cause) {
        problem = Failures.describe(cause);
        if (cause instanceof RefusedException && member != null && member.reachedAt.equals(endpoint)) {
            member.refusedAt = fleet.now();
        }
        markUnreachable(Failures.describe(cause));
        if (!failing && member != null && (member.hasLeft() || member.isExpectedBack(fleet.now()))) {
            LOG.info("Dovetail worker {} {}.", endpoint, member.hasLeft() ? "has left, drained" : "is restarting");
        } else if (matters && !failing && !fleet.isStopped()) {
            LOG.warn("Dovetail worker {} cannot be reached: {}", endpoint, Failures.describe(cause));
        }
        failing = true;
        hasTwin = false;
        end(RETRY_MILLIS);
    }

    private void markUnreachable(String why) {
        if (member != null && speaksFor(member)) {
            LOG.debug("Lost touch with Dovetail worker {}: {}", endpoint, why);
            member.status = null;
        }
    }

    private void end(long retryMillis) {
        busy = false;
        triedAt = askedAt;
        retryAt = fleet.now() + retryMillis;
        fleet.onProgress();
    }
}
