package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.net.ResolvedName;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.roaringbitmap.RoaringBitmap;

/** Finds workers and partitions after a failure, and caches the answers for all readers. Confined to the loop. */
final class PartitionLocator {
    private static final long RESOLVE_AGAIN_MILLIS = 2_000;

    record Answer(Endpoint worker, long askedAt, LocateResponse located) {}

    private final ShuffleClient client;

    private final Map<WorkerAddress, ResolvedName> names = new HashMap<>();
    private final Map<Long, LocationCache> caches = new HashMap<>();

    PartitionLocator(ShuffleClient client) {
        this.client = client;
    }

    /** Returns the descriptor's workers, then the fallback workers resolved so far. Refreshes names that are due. */
    Set<Endpoint> workersOf(JobDescriptor job) {
        Set<Endpoint> listed = new LinkedHashSet<>();
        for (WorkerAddress address : job.listedAddresses()) {
            ResolvedName name = names.computeIfAbsent(
                    address,
                    key -> new ResolvedName(client.network(), key, client.loop()::millis, RESOLVE_AGAIN_MILLIS));
            if (name.isDue()) {
                name.lookUp();
            }
            listed.addAll(name.endpoints());
        }
        Set<Endpoint> workers = new LinkedHashSet<>(job.workers());
        workers.addAll(FallbackWorkers.of(job.epoch(), listed, FallbackWorkers.FOR_TASKS));
        return workers;
    }

    /** Returns the names of the operator's list that have not resolved, each with the reason. */
    Map<WorkerAddress, String> unresolved(JobDescriptor job) {
        Map<WorkerAddress, String> problems = new LinkedHashMap<>();
        for (WorkerAddress address : job.listedAddresses()) {
            ResolvedName name = names.get(address);
            if (name != null && name.endpoints().isEmpty()) {
                problems.put(address, name.problem());
            }
        }
        return problems;
    }

    /** Asks the planned workers and the job's others for partitions. They report {@code overdue} to the master. */
    void lookUp(JobDescriptor job, Set<Endpoint> planned, RoaringBitmap overdue) {
        caches.values().removeIf(LocationCache::isStale);
        caches.computeIfAbsent(job.epoch(), epoch -> new LocationCache(client, epoch))
                .ask(planned, workersOf(job), overdue);
    }

    List<Answer> answers(long epoch) {
        LocationCache cache = caches.get(epoch);
        return cache == null ? List.of() : cache.answers();
    }
}
