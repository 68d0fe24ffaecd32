package io.dovetail.api.client;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Endpoint;
import io.dovetail.api.RecentNumbers;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Caches the workers' answers to lookups of one epoch, and limits the rate of requests. Confined to the loop. */
final class LocationCache {
    private static final long MIN_INTERVAL_MILLIS = 250;
    private static final long FRESH_MILLIS = 5_000;
    private static final long EXPIRY_MILLIS = 600_000;
    private static final double REQUESTS_PER_MILLI = 0.064;

    /** This many planned workers bypass the rate limit, since a restarted worker still has its data. */
    private static final int MAX_UNTHROTTLED = 8;

    private final ShuffleClient client;
    private final long epoch;

    /** Ordered by the time of the last request, oldest first. */
    private final Map<Endpoint, WorkerLookup> lookups = new LinkedHashMap<>();

    private final RecentNumbers missed = new RecentNumbers(MIN_INTERVAL_MILLIS);
    private JobWorkerList workerList = JobWorkerList.UNCHANGED;
    private double requestBudget;
    private long usedAt;

    LocationCache(ShuffleClient client, long epoch) {
        this.client = client;
        this.epoch = epoch;
        this.usedAt = now() - EXPIRY_MILLIS;
    }

    /** Queries these workers, and those of the newest worker list that any answer has carried. */
    void ask(Set<Endpoint> planned, Set<Endpoint> others, RoaringBitmap overdue) {
        missed.add(overdue, now());
        Set<Endpoint> workers = new LinkedHashSet<>(planned);
        workers.addAll(workerList.workers());
        workers.addAll(others);
        long now = now();
        requestBudget = Math.min(workers.size(), requestBudget + (now - usedAt) * REQUESTS_PER_MILLI);
        usedAt = now;
        lookups.values().removeIf(lookup -> now - lookup.askedAt > EXPIRY_MILLIS);
        workers.stream()
                .filter(worker -> !lookups.containsKey(worker))
                .forEach(worker -> new WorkerLookup(worker).send());
        planned.stream()
                .limit(MAX_UNTHROTTLED)
                .map(worker -> requireNonNull(lookups.get(worker)))
                .filter(WorkerLookup::isDue)
                .forEach(WorkerLookup::send);
        List<WorkerLookup> next = lookups.values().stream()
                .filter(lookup -> lookup.isDue() && workers.contains(lookup.worker))
                .limit((long) requestBudget)
                .toList();
        requestBudget -= next.size();
        next.forEach(WorkerLookup::send);
    }

    List<PartitionLocator.Answer> answers() {
        return lookups.values().stream()
                .map(lookup -> lookup.answer)
                .filter(Objects::nonNull)
                .toList();
    }

    private Locate request() {
        RoaringBitmap overdue = missed.get(now());
        RoaringBitmap available = new RoaringBitmap();
        if (!overdue.isEmpty()) {
            answers().stream()
                    .filter(answer -> now() - answer.askedAt() <= FRESH_MILLIS)
                    .forEach(answer -> available.or(answer.located().committed()));
            available.andNot(overdue);
            available.runOptimize();
        }
        return new Locate(epoch, workerList.version(), overdue, available);
    }

    boolean isStale() {
        return now() - usedAt > EXPIRY_MILLIS;
    }

    private long now() {
        return client.loop().millis();
    }

    private final class WorkerLookup {
        final Endpoint worker;
        long askedAt;
        boolean waiting;
        PartitionLocator.@Nullable Answer answer;

        WorkerLookup(Endpoint worker) {
            this.worker = worker;
        }

        boolean isDue() {
            return !waiting && now() - askedAt >= MIN_INTERVAL_MILLIS;
        }

        void send() {
            waiting = true;
            askedAt = now();
            lookups.remove(worker);
            lookups.put(worker, this);
            client.call(worker, request(), LocateResponse.class).whenComplete((located, failure) -> {
                waiting = false;
                answer = failure == null ? new PartitionLocator.Answer(worker, askedAt, located) : null;
                workerList = failure == null ? workerList.orNewer(located.workerList()) : workerList;
            });
        }
    }
}
