package io.dovetail.master.core.tracking;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.dovetail.master.core.registry.RegisteredWorker;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Chooses the workers that list an epoch's uploads. A worker that has left may have uploaded more than it reported, so
 * another one lists the bucket. All would be too many. For the loop only.
 */
final class BucketListers {
    /** A request that a worker sent as it left may take effect after the first listing. */
    private static final long LIST_AGAIN_MILLIS = 15_000;

    private final ReplicaTable table;

    /** The workers with a bucket that served at the last check. */
    private Set<RegisteredWorker> serving = Set.of();

    /** Those of them that took partitions. The others may have no disk for their downloads. */
    private Set<RegisteredWorker> writable = Set.of();

    /** The ids of those that have served, and no longer do. */
    private final Set<Long> departed = new HashSet<>();

    /** The workers that serve, keep and delete the uploads of those that have left. */
    private Set<RegisteredWorker> listers = Set.of();

    private boolean needsListers;
    private long listAgainAt = Long.MAX_VALUE;
    private boolean isAnyUnreported;

    /** An adopted epoch may have uploads of any earlier worker. */
    BucketListers(ReplicaTable table, boolean isAdopted) {
        this.table = table;
        this.needsListers = isAdopted;
    }

    Set<RegisteredWorker> serving() {
        return serving;
    }

    /** There may be uploads that no worker reports, as after a restart that the master did not notice. */
    void onUnreportedUploads() {
        isAnyUnreported = true;
    }

    void reconcile(boolean hasUploads, long now) {
        Set<RegisteredWorker> before = serving;
        serving = new LinkedHashSet<>(
                Sets.filter(table.workers(), worker -> worker.canServeReads() && !worker.bucketUrl.isEmpty()));
        boolean isAnyNewlyUnwritable = !writable.stream().allMatch(RegisteredWorker::acceptsPartitions);
        writable = ImmutableSet.copyOf(Sets.filter(serving, RegisteredWorker::acceptsPartitions));
        boolean hasLostOne = isAnyUnreported || (isAnyNewlyUnwritable && hasUploads);
        isAnyUnreported = false;
        for (RegisteredWorker worker : Sets.difference(Sets.union(before, table.workers()), serving)) {
            hasLostOne |= !worker.bucketUrl.isEmpty() && departed.add(worker.id);
        }
        serving.forEach(worker -> departed.remove(worker.id));
        boolean mustList = hasLostOne || now >= listAgainAt;
        if (mustList) {
            needsListers = true;
            listAgainAt = hasLostOne ? now + LIST_AGAIN_MILLIS : Long.MAX_VALUE;
        }
        Set<RegisteredWorker> previous = listers;
        listers = ImmutableSet.copyOf(
                Iterables.limit(Sets.union(writable, serving), needsListers ? Math.max(1, departed.size()) : 0));
        for (RegisteredWorker worker : listers) {
            if (mustList || !previous.contains(worker)) {
                orderListing(worker, now);
            }
        }
    }

    /** The bucket may have a suspect although no worker has reported it, as when its uploader left at once. */
    void listBeforeLoss(long now) {
        if (!isListed()) {
            Iterables.limit(Sets.union(writable, serving), 2).forEach(worker -> orderListing(worker, now));
        }
    }

    /** Whether a worker has a fresh listing, or none could make one. */
    boolean isListed() {
        return serving.isEmpty()
                || serving.stream()
                        .anyMatch(worker -> partitionsOn(worker).bucket.isCurrent());
    }

    void orderListing(RegisteredWorker worker, long now) {
        partitionsOn(worker).listVersion++;
        worker.heartbeatBy(now);
    }

    private WorkerPartitions partitionsOn(RegisteredWorker worker) {
        return requireNonNull(table.byWorker.get(worker));
    }
}
