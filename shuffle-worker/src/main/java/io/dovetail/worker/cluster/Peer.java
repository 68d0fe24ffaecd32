package io.dovetail.worker.cluster;

import io.dovetail.api.Endpoint;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.wire.ClusterMessages.Cursor;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ClusterMessages.Polled;
import io.dovetail.worker.membership.PeerRegistry;
import java.time.InstantSource;
import java.util.Collection;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** An address of another worker, and a mirror of the jobs that it keeps. For the loop only, but for the listings. */
final class Peer {
    private final ShuffleClient client;
    private final Endpoint endpoint;
    private final PeerRegistry addresses;
    private final InstantSource clock;
    private final Runnable onGrowth;
    private final CoalescedRequest<Polled> question;
    private Map<RunId, StoredJob> listings = new ConcurrentHashMap<>();
    private Cursor cursor = Cursor.START;
    private OptionalLong id = OptionalLong.empty();
    private boolean withPeers;
    private boolean silent;

    Peer(ShuffleClient client, Endpoint endpoint, PeerRegistry addresses, InstantSource clock, Runnable onGrowth) {
        this.client = client;
        this.endpoint = endpoint;
        this.addresses = addresses;
        this.clock = clock;
        this.onGrowth = onGrowth;
        this.question = new CoalescedRequest<>(client.loop(), this::catchUp);
    }

    Endpoint endpoint() {
        return endpoint;
    }

    /** Of the worker that last answered here. */
    OptionalLong id() {
        return id;
    }

    /** A live view that any thread may read, by this worker's clock. It outlasts the peer's silence. */
    Collection<StoredJob> listings() {
        return listings.values();
    }

    /** Whether the last poll is still without an answer, or has failed. */
    boolean isSilent() {
        return silent;
    }

    boolean hasNamedItsPeers() {
        return cursor.peerChanges() != 0;
    }

    CompletableFuture<Polled> poll(boolean askForPeers) {
        withPeers = askForPeers;
        silent = true;
        long now = clock.millis();
        listings.values().removeIf(listing -> listing.validUntil() <= now);
        return question.ask();
    }

    private CompletableFuture<Polled> catchUp() {
        return client.call(endpoint, new Poll(cursor, withPeers), Polled.class).thenCompose(page -> {
            if (page.next().boot() != cursor.boot()) {
                listings = new ConcurrentHashMap<>();
            }
            long ahead = clock.millis() - page.facts().time();
            page.jobs().forEach(listing -> listings.put(RunId.of(listing.summary()), listing.shift(ahead)));
            if (!page.jobs().isEmpty()) {
                // The peer drops the same ones, and does not say so.
                StoredJob.oldestBeyond(StoredJob.MAX_KEPT, listings.values())
                        .forEach(listing -> listings.remove(RunId.of(listing.summary())));
                onGrowth.run();
            }
            page.peers().forEach(addresses::learn);
            cursor = page.next();
            silent = false;
            id = OptionalLong.of(page.facts().id());
            return page.more() ? catchUp() : CompletableFuture.completedFuture(page);
        });
    }
}
