package io.dovetail.master.history;

import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.wire.HistoryMessages.Introduce;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.master.core.WorkerRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Tells workers of each other. In a large service only a few hear of all, and the rest ask those, so that a change does
 * not cost the square of the workers. For the loop only.
 */
final class Introductions {
    private static final int TOLD_TO_ALL = 32;
    private static final int TOLD_OF_ALL = 3;
    private static final long REPEAT_MILLIS = 3_600_000;
    private static final long RETRY_MILLIS = 10_000;

    private record Told(List<KnownWorker> workers, long againAt) {}

    private final Courier courier;
    private final Map<Long, Told> told = new HashMap<>();

    Introductions(Courier courier) {
        this.courier = courier;
    }

    void review(List<WorkerRef> fleet, long now) {
        // The listener stamps the time, by its own clock.
        List<KnownWorker> all = fleet.stream()
                .filter(WorkerRef::reachable)
                .sorted(Comparator.comparingLong(WorkerRef::id))
                .map(worker -> new KnownWorker(worker.id(), worker.endpoint(), 0))
                .toList();
        told.keySet().retainAll(all.stream().map(KnownWorker::id).collect(Collectors.toSet()));
        for (int i = 0; i < all.size(); i++) {
            KnownWorker listener = all.get(i);
            List<KnownWorker> news =
                    new ArrayList<>(i < TOLD_OF_ALL ? all : all.subList(0, Math.min(TOLD_TO_ALL, all.size())));
            if (i >= TOLD_TO_ALL) {
                news.add(listener);
            }
            Told before = told.get(listener.id());
            if (before == null || now >= before.againAt || !before.workers.equals(news)) {
                tell(listener, news, now);
            }
        }
    }

    private void tell(KnownWorker listener, List<KnownWorker> news, long now) {
        Told hoped = new Told(news, now + RETRY_MILLIS);
        told.put(listener.id(), hoped);
        courier.call(listener.endpoint(), new Introduce(news), Done.class, RETRY_MILLIS)
                .thenRun(() -> told.replace(listener.id(), hoped, new Told(news, now + REPEAT_MILLIS)));
    }
}
