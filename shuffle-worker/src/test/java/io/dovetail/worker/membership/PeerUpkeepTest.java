package io.dovetail.worker.membership;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.WorkerState;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs days of an idle service on a simulated clock. */
class PeerUpkeepTest {
    @TempDir
    Path directory;

    private final Map<Long, PeerRegistry> running = new HashMap<>();
    private final List<PeerUpkeep> upkeeps = new ArrayList<>();
    private long now = 1_000_000;
    private int requests;

    @Test
    void workersKeepKnowingEachOtherWithAFewRequestsEach() {
        for (long id = 1; id <= 30; id++) {
            start(id, 30);
        }

        idleFor(48, Set.of());

        assertThat(requests).as("three from each worker every 6 hours").isEqualTo(30 * 3 * 8);
        running.values()
                .forEach(registry -> assertThat(registry.all()).hasSize(30).allMatch(registry::isRecent));
    }

    @Test
    void onlySilentWorkersExpireAndADrainedOneInPeersStays() {
        PeerRegistry registry = start(1, 9);
        // These answer and announce nothing, as workers of release 0.1.0 do.
        for (long id = 5; id <= 9; id++) {
            running.put(id, newRegistry());
        }
        for (long id : List.of(2L, 3L)) {
            registry.learnState(new StateNotice(id, 1, 1, WorkerState.DRAINED, 0, 0, 0, 0), true);
        }
        Set<String> listed = Set.of(at(3).ipAndPort());

        idleFor(24, listed);
        assertThat(registry.all()).hasSize(9);
        idleFor(1, listed);

        assertThat(registry.all()).extracting(KnownWorker::id).containsExactly(1L, 3L, 5L, 6L, 7L, 8L, 9L);
    }

    private PeerRegistry start(long id, int known) {
        PeerRegistry registry = newRegistry();
        for (long other = 1; other <= known; other++) {
            registry.onSeen(other, at(other));
        }
        running.put(id, registry);
        upkeeps.add(new PeerUpkeep(registry, () -> id, (to, withPeers) -> send(id, registry, to, withPeers), now));
        return registry;
    }

    private CompletableFuture<Boolean> send(long id, PeerRegistry own, KnownWorker to, boolean withPeers) {
        requests++;
        PeerRegistry other = running.get(to.id());
        if (other != null) {
            own.onSeen(to.id(), to.endpoint());
            other.onSeen(id, at(id));
            own.learnFrom(to.endpoint(), withPeers ? other.all() : List.of());
        }
        return completedFuture(other != null);
    }

    private void idleFor(int hours, Set<String> listed) {
        for (int hour = 0; hour < hours; hour++) {
            now += Duration.ofHours(1).toMillis();
            upkeeps.forEach(upkeep -> upkeep.advance(now, listed));
        }
    }

    private PeerRegistry newRegistry() {
        return new PeerRegistry(directory.resolve("peers"), save -> {}, () -> Instant.ofEpochMilli(now));
    }

    private static Endpoint at(long id) {
        return Endpoint.of("127.0.0.1", (int) id);
    }
}
