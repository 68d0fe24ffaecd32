package io.dovetail.worker.history;

import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.api.wire.ClusterMessages.ReleaseResponse;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.worker.cluster.RunId;
import io.dovetail.worker.server.ControlRequestHandler;
import io.dovetail.worker.store.PartitionStore;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes a job's data on an operator's request. Safe for all threads. */
public record ReleaseHandler(PartitionStore store, JobHistoryHandler history) implements ControlRequestHandler {
    private static final Logger LOG = LoggerFactory.getLogger(ReleaseHandler.class);

    @Override
    public @Nullable CompletableFuture<ReleaseResponse> answer(Principal caller, ControlRequest request) {
        return request instanceof Release release ? release(history.accessOf(caller), release) : null;
    }

    private CompletableFuture<ReleaseResponse> release(HistoryAccess access, Release release) {
        Set<Long> epochs;
        List<RunId> records;
        try {
            epochs = access.epochsOf(release);
            records = access.recordsOf(release);
        } catch (RefusedException e) {
            LOG.warn("Refused a release by {}: {}.", access.caller(), e.getMessage());
            return CompletableFuture.failedFuture(e);
        }
        boolean inUse = release.mode() != Release.Mode.FORCE
                && store.epochs().stream()
                        .anyMatch(epoch -> epochs.contains(epoch.id()) && epoch.wasRenewedWithin(Release.ALIVE_MILLIS));
        if (inUse || release.mode() == Release.Mode.CHECK) {
            return CompletableFuture.completedFuture(new ReleaseResponse(0, inUse));
        }
        ReleaseResponse released =
                new ReleaseResponse(epochs.stream().mapToLong(store::release).sum(), false);
        return records.isEmpty()
                ? CompletableFuture.completedFuture(released)
                : history.endLeases(records).thenApply(done -> released);
    }
}
