package io.dovetail.worker.server;

import io.dovetail.api.Failures;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.BucketMessages.CheckBucket;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.api.wire.DrainMessages.ListReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Abort;
import io.dovetail.worker.store.BucketTier;
import io.dovetail.worker.store.PartitionStore;
import io.netty.channel.ChannelHandler;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Accepts connections, and passes each request that has a single response to its handler. Thread-safe. */
public final class RequestDispatcher {
    private final WorkerContext context;
    private final PartitionStore store;
    private final HeartbeatHandler heartbeats;
    private final List<ControlRequestHandler> handlers;

    public RequestDispatcher(WorkerContext context, List<ControlRequestHandler> handlers) {
        this.context = context;
        this.store = context.store();
        this.heartbeats = new HeartbeatHandler(context);
        this.handlers = handlers;
    }

    /** Returns the handler for a new connection whose channel runs on {@code loop}. */
    public ChannelHandler accept(Loop loop, String peer) {
        return new ServerConnection(context, this, loop, peer).channel();
    }

    /** Answers a request that needs only what is in memory, at the time {@code millis}. Returns null for any other message. */
    @Nullable
    Message answerAtOnce(Principal requester, Message message, long millis) throws RefusedException {
        if (message instanceof Heartbeat heartbeat) {
            return heartbeats.answer(requester, heartbeat, millis);
        } else if (message instanceof Locate locate) {
            store.onMissed(requester, locate);
            return store.locate(requester, locate).withoutKnownWorkerList(locate);
        } else if (message instanceof ListReplicas list) {
            return listReplicas(requester, list);
        } else if (message instanceof Abort abort) {
            store.abort(requester, abort);
        } else if (message instanceof Delay delay) {
            store.onDelay(requester, delay, millis);
        } else if (message instanceof ChangeId change) {
            context.changeId(change);
        } else if (message instanceof TransferLease transfer) {
            store.importLease(requester, transfer);
        } else {
            return null;
        }
        return new Done();
    }

    private ReplicaList listReplicas(Principal requester, ListReplicas request) {
        Set<Long> asked = Set.copyOf(request.epochs());
        List<EpochReplicas> replicas = store.epochs().stream()
                .filter(epoch -> requester.maySee(epoch.owner()) && (asked.contains(epoch.id()) || epoch.hasWriters()))
                .map(epoch -> epoch.inventory().toReplicas())
                .toList();
        return new ReplicaList(
                context.workerId(), context.stateNotifier().state().state(), context.status(), replicas);
    }

    public CompletableFuture<? extends Message> answer(Principal requester, ControlRequest request) {
        BucketTier bucket = store.bucket().orElse(null);
        if (request instanceof CheckBucket && bucket != null) {
            return bucket.check()
                    .handle((works, failure) -> failure == null
                            ? new Done()
                            : new ErrorResponse(Reason.UNAVAILABLE, Failures.describe(failure)));
        }
        for (ControlRequestHandler handler : handlers) {
            CompletableFuture<? extends Message> answer = handler.answer(requester, request);
            if (answer != null) {
                return answer;
            }
        }
        return CompletableFuture.failedFuture(
                new RefusedException(Reason.UNAVAILABLE, "this worker does not take that request from this client"));
    }

    void onCommitted(long epoch, PartitionSpec spec, long[] sizes) {
        handlers.forEach(handler -> handler.onCommitted(epoch, spec, sizes));
    }
}
