package io.dovetail.worker.history;

import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.wire.ClusterMessages.Cursor;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ClusterMessages.Polled;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.worker.cluster.ClusterQueryService;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.membership.PeerRegistry;
import io.dovetail.worker.server.ControlRequestHandler;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.DiskSet;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Tells another worker, or this one's own REST API, how this worker is and which jobs it keeps. Safe for all threads.
 */
public final class PollHandler implements ControlRequestHandler, ClusterQueryService.LocalWorker {
    private final WorkerContext service;
    private final JobHistoryHandler history;
    private final PeerRegistry addresses;
    private final InstantSource clock;
    private final long boot = Ids.random();
    private final long startTime;
    private volatile int httpPort;

    public PollHandler(WorkerContext service, JobHistoryHandler history, PeerRegistry addresses, InstantSource clock) {
        this.service = service;
        this.history = history;
        this.addresses = addresses;
        this.clock = clock;
        this.startTime = clock.millis();
    }

    /** The port is known only once the HTTP server listens, and that needs this handler first. */
    public void setHttpPort(int port) {
        httpPort = port;
    }

    @Override
    public @Nullable CompletableFuture<Polled> answer(Principal asker, ControlRequest request) {
        return request instanceof Poll poll
                ? CompletableFuture.completedFuture(changesAfter(history.clearanceOf(asker), poll))
                : null;
    }

    private Polled changesAfter(HistoryAccess clearance, Poll poll) {
        Cursor after = poll.after().boot() == boot ? poll.after() : Cursor.START;
        JobChangeLog.Page page = clearance.archive().feed().after(after.jobChanges());
        long peerChanges = poll.withPeers() ? addresses.changes() : after.peerChanges();
        return new Polled(
                new Cursor(boot, page.changes(), peerChanges),
                page.more(),
                clearance.visibleOf(page.listings()),
                peerChanges == after.peerChanges() ? List.of() : addresses.all(),
                facts(clearance.asker()),
                Optional.of(clearance.owners()));
    }

    @Override
    public WorkerInfo facts(Principal asker) {
        DiskSet disks = service.store().disks();
        WorkerStats stats = service.stats();
        return new WorkerInfo(
                service.workerId(),
                clock.millis(),
                startTime,
                httpPort,
                service.site(),
                disks.obstacle(),
                stats.bytesWritten(),
                stats.bytesRead(),
                stats.partitions(),
                stats.openStreams(),
                disks.describe(),
                history.clearanceOf(asker).storedBytes());
    }

    @Override
    public Map<Long, String> owners(Principal asker) {
        return history.clearanceOf(asker).owners();
    }

    @Override
    public List<StoredJob> listings(Principal asker) {
        return history.clearanceOf(asker).visibleOf(history.listings());
    }
}
