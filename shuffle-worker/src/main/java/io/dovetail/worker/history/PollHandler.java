package io.dovetail.worker.history;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.wire.ClusterMessages.Cursor;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ClusterMessages.PollResponse;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.StateMessages.StateReport;
import io.dovetail.worker.cluster.ClusterQueryService;
import io.dovetail.worker.cluster.Redaction;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.membership.PeerRegistry;
import io.dovetail.worker.server.ControlRequestHandler;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.BucketTier;
import io.dovetail.worker.store.DiskSet;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reports this worker's status and job records to other workers and to its own REST API. Safe for all threads. */
public final class PollHandler implements ControlRequestHandler, ClusterQueryService.LocalWorker {
    private final WorkerContext context;
    private final JobHistoryHandler history;
    private final PeerRegistry registry;
    private final InstantSource clock;
    private final long boot = Ids.random();
    private final long startTime;

    public PollHandler(WorkerContext context, JobHistoryHandler history, PeerRegistry registry, InstantSource clock) {
        this.context = context;
        this.history = history;
        this.registry = registry;
        this.clock = clock;
        this.startTime = clock.millis();
    }

    @Override
    public @Nullable CompletableFuture<PollResponse> answer(Principal caller, ControlRequest request) {
        return request instanceof Poll poll
                ? CompletableFuture.completedFuture(changesAfter(history.accessOf(caller), poll))
                : null;
    }

    private PollResponse changesAfter(HistoryAccess access, Poll poll) {
        Cursor after = poll.after().bootId() == boot ? poll.after() : Cursor.START;
        JobChangeLog.Page page = access.archive().changeLog().after(after.jobChanges());
        long peerChanges = poll.withPeers() ? registry.changes() + registry.stateChanges() : after.peerChanges();
        Cursor next = new Cursor(boot, page.changes(), peerChanges);
        List<StoredJob> jobs = access.visibleOf(page.storedJobs());
        boolean hasNews = peerChanges != after.peerChanges();
        // A worker that does not track states would show the drained ones as unreachable.
        Map<Boolean, List<KnownWorker>> byDrained = (hasNews ? registry.all() : List.<KnownWorker>of())
                .stream().collect(Collectors.partitioningBy(worker -> registry.isDrained(worker.id())));
        StateReport states = state(access.caller())
                .withOthers(requireNonNull(byDrained.get(true)), hasNews ? registry.states() : List.of());
        return new PollResponse(
                next,
                page.more(),
                jobs,
                requireNonNull(byDrained.get(false)),
                info(access.caller()),
                Optional.of(access.owners()),
                Optional.of(states));
    }

    @Override
    public StateReport state(Principal caller) {
        return context.ownState().reportFor(caller, clock.millis());
    }

    @Override
    public WorkerInfo info(Principal caller) {
        DiskSet disks = context.store().disks();
        WorkerStats stats = context.stats();
        WorkerInfo info = new WorkerInfo(
                context.workerId(),
                clock.millis(),
                startTime,
                context.ownState().notice().httpPort(),
                context.location(),
                disks.unavailableReason(),
                stats.bytesWritten(),
                stats.bytesRead(),
                stats.partitions(),
                stats.openStreams(),
                disks.describe(),
                history.accessOf(caller).storedBytes(),
                context.store().bucket().map(BucketTier::info));
        return Redaction.asSeenBy(caller, info);
    }

    @Override
    public Map<Long, String> owners(Principal caller) {
        return history.accessOf(caller).owners();
    }

    @Override
    public List<StoredJob> storedJobs(Principal caller) {
        return history.accessOf(caller).visibleOf(history.storedJobs());
    }
}
