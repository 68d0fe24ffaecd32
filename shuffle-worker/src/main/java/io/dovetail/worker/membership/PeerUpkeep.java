package io.dovetail.worker.membership;

import io.dovetail.api.history.KnownWorker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * Sends the announcements that nothing waits for and that are not retried. They keep the registry true in an idle
 * service, where no scan does. For the loop only.
 */
final class PeerUpkeep {
    private static final long REPEAT_MILLIS = PeerRegistry.FORGET_AFTER.toMillis() / 4;
    private static final long CHECK_MILLIS = Duration.ofHours(1).toMillis();

    /** A sighting that the repeats pass on is at most two of their intervals old. */
    private static final Duration CHECK_AFTER = Duration.ofMillis(3 * REPEAT_MILLIS);

    private static final int REPEATS = 3;
    private static final int MAX_REPEAT_ATTEMPTS = 16;
    private static final int AT_ONCE = 16;

    /** Announces this worker's state to another. The result is whether that succeeded, and arrives on the loop. */
    interface Sender {
        CompletableFuture<Boolean> send(KnownWorker to, boolean withPeers);
    }

    private final PeerRegistry registry;
    private final LongSupplier ownId;
    private final Sender sender;
    private final Queue<KnownWorker> queue = new ArrayDeque<>();
    private Set<String> listed = Set.of();
    private int sending;
    private long repeatAt;
    private long checkAt;

    PeerUpkeep(PeerRegistry registry, LongSupplier ownId, Sender sender, long now) {
        this.registry = registry;
        this.ownId = ownId;
        this.sender = sender;
        repeatAt = now + REPEAT_MILLIS;
        checkAt = now + CHECK_MILLIS;
    }

    /** A worker that is known as drained may run, and may itself take this one for drained and tell it nothing. */
    void onOwnChange() {
        tell(others().filter(worker -> registry.isDrained(worker.id())));
    }

    /** {@code inPeers} holds the addresses of {@code --peers}. */
    void advance(long now, Set<String> inPeers) {
        listed = inPeers;
        if (now >= repeatAt) {
            repeatAt = now + REPEAT_MILLIS;
            // All choose the same few, whose lists therefore have a fresh sighting of every worker.
            List<KnownWorker> lowestIds = others().filter(worker -> !registry.isDrained(worker.id()))
                    .sorted(Comparator.comparingLong(KnownWorker::id))
                    .limit(MAX_REPEAT_ATTEMPTS)
                    .toList();
            repeat(lowestIds.iterator(), REPEATS);
        }
        if (now >= checkAt) {
            checkAt = now + CHECK_MILLIS;
            tell(others().filter(worker -> !registry.wasSeenWithin(CHECK_AFTER, worker)));
        }
    }

    private Stream<KnownWorker> others() {
        return registry.all().stream().filter(worker -> worker.id() != ownId.getAsLong());
    }

    private void repeat(Iterator<KnownWorker> candidates, int wanted) {
        if (wanted > 0 && candidates.hasNext()) {
            sender.send(candidates.next(), true).thenAccept(isTold -> repeat(candidates, isTold ? wanted - 1 : wanted));
        }
    }

    private void tell(Stream<KnownWorker> workers) {
        Set<KnownWorker> queued = Set.copyOf(queue);
        workers.filter(worker -> !queued.contains(worker)).forEach(queue::add);
        sendQueued();
    }

    private void sendQueued() {
        while (sending < AT_ONCE && !queue.isEmpty()) {
            KnownWorker worker = queue.remove();
            sending++;
            sender.send(worker, false).thenRun(() -> onSent(worker));
        }
    }

    /** A worker that answered has just been seen, so the registry keeps it. */
    private void onSent(KnownWorker worker) {
        sending--;
        // If a drained worker were forgotten, its address in --peers would show as down.
        if (!registry.isDrained(worker.id())
                || !listed.contains(worker.endpoint().ipAndPort())) {
            registry.onSilent(worker.id());
        }
        sendQueued();
    }
}
