package io.dovetail.worker.metrics;

import com.google.common.collect.Iterables;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.worker.membership.PeerRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;

/**
 * Chooses the drained workers that one worker reports. A drained worker exits within seconds, so Prometheus can learn
 * only from others that its silence is no fault. If all reported it, the series would grow quadratically.
 */
final class DrainedPeers {
    private static final int REPORTERS = 8;

    private DrainedPeers() {}

    /** Each drained worker is reported by the first few others whose ids follow its own, in a ring. */
    static List<Long> reportedBy(long ownId, PeerRegistry peers) {
        NavigableSet<Long> others = new TreeSet<>(Set.of(ownId));
        List<Long> drained = new ArrayList<>();
        for (KnownWorker worker : peers.all()) {
            if (worker.id() != ownId && peers.isRecent(worker)) {
                (peers.isDrained(worker.id()) ? drained : others).add(worker.id());
            }
        }
        return drained.stream()
                .filter(id -> Iterables.contains(
                        Iterables.limit(Iterables.concat(others.tailSet(id), others.headSet(id)), REPORTERS), ownId))
                .toList();
    }
}
