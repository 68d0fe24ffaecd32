package io.dovetail.worker.objectstore;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.dovetail.api.Ids;
import io.dovetail.worker.objectstore.Bucket.Item;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the epochs whose lease objects nobody rewrites any more, whichever worker uploaded them. It goes by how long it
 * has itself seen them unchanged, so it compares no clocks, and time without workers does not count. For the loop only.
 */
public final class BucketSweeper {
    private static final Logger LOG = LoggerFactory.getLogger(BucketSweeper.class);

    private static final long SWEEP_SECONDS = 300;

    /** Applies to objects without a lease, such as one whose PUT took effect after its job was deleted. */
    private static final long ORPHAN_SECONDS = 600;

    /**
     * An outage of the bucket also keeps a lease from being rewritten. So an expired lease must stay unchanged through
     * this many further sweeps in which a write succeeds, which gives its workers the time to renew it.
     */
    private static final int CONFIRMATIONS = 4;

    private static final long CONFIRM_SECONDS = 15;

    private static final class Observation {
        final Set<Item> leases;
        final long expiresAt;
        int confirmations;

        Observation(Set<Item> leases, long expiresAt) {
            this.leases = leases;
            this.expiresAt = expiresAt;
        }
    }

    private final BucketClient client;
    private final BucketProbe probe;
    private final LongPredicate hasMasterHere;
    private final Map<EpochKeys, Observation> observed = new LinkedHashMap<>();
    private long second;
    private long dueAt;

    public BucketSweeper(BucketClient client, BucketProbe probe, LongPredicate hasMasterHere) {
        this.client = client;
        this.probe = probe;
        this.hasMasterHere = hasMasterHere;
    }

    /** Runs once a second. */
    public void tick() {
        if (++second >= dueAt) {
            dueAt = Long.MAX_VALUE;
            client.listFolders(EpochKeys.EPOCHS)
                    .thenCompose(folders -> client.list(EpochKeys.LEASES)
                            .thenComposeAsync(leases -> onListed(folders, leases), client.loop()))
                    .whenCompleteAsync((done, failure) -> scheduleNext(failure != null), client.loop());
        }
    }

    private CompletableFuture<Void> onListed(List<String> folders, List<Item> leases) {
        Map<EpochKeys, Set<Item>> found = new LinkedHashMap<>();
        folders.forEach(folder -> EpochKeys.of(folder).ifPresent(keys -> found.put(keys, new HashSet<>())));
        for (Item item : leases) {
            EpochKeys.of(item.key())
                    .filter(keys -> keys.leaseOf(item.key()).isPresent())
                    .ifPresent(keys ->
                            found.computeIfAbsent(keys, key -> new HashSet<>()).add(item));
        }
        observed.keySet().retainAll(found.keySet());
        found.forEach(this::observe);
        boolean mustProbe = observed.values().stream().anyMatch(seen -> second > seen.expiresAt)
                || leases.stream().anyMatch(item -> item.key().equals(BucketProbe.KEY));
        return mustProbe
                ? probe.run().thenComposeAsync(works -> deleteExpired(), client.loop())
                : completedFuture(null);
    }

    private void observe(EpochKeys keys, Set<Item> leases) {
        Observation before = observed.get(keys);
        if (before == null || !before.leases.equals(leases) || hasMasterHere.test(keys.epoch())) {
            // A worker rewrites the object only every quarter of the lease.
            long seconds = leases.stream()
                    .mapToLong(item -> keys.leaseOf(item.key()).orElseThrow().millis() * 5 / 4 / 1000)
                    .max()
                    .orElse(ORPHAN_SECONDS);
            observed.put(keys, new Observation(leases, second + seconds));
        }
    }

    private CompletableFuture<Void> deleteExpired() {
        CompletableFuture<Void> deleted = completedFuture(null);
        for (Map.Entry<EpochKeys, Observation> entry : observed.entrySet()) {
            Observation seen = entry.getValue();
            if (second > seen.expiresAt && ++seen.confirmations >= CONFIRMATIONS) {
                deleted = deleted.thenCompose(before -> delete(entry.getKey(), seen));
            }
        }
        return deleted;
    }

    private CompletableFuture<Void> delete(EpochKeys keys, Observation seen) {
        return EpochDeletion.run(client, keys, leases -> seen.leases.containsAll(leases))
                .thenAcceptAsync(
                        isDeleted -> {
                            observed.remove(keys);
                            if (isDeleted) {
                                LOG.info(
                                        "The lease of epoch {} has ended in {}; deleted its objects.",
                                        Ids.format(keys.epoch()),
                                        client.url());
                            }
                        },
                        client.loop());
    }

    private void scheduleNext(boolean hasFailed) {
        long next = second + (hasFailed ? 2 * CONFIRM_SECONDS : SWEEP_SECONDS);
        for (Observation seen : observed.values()) {
            seen.confirmations = hasFailed ? 0 : seen.confirmations;
            next = Math.min(next, seen.expiresAt + 1);
        }
        dueAt = Math.max(next, second + CONFIRM_SECONDS);
    }
}
