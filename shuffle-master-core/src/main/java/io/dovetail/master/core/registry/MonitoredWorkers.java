package io.dovetail.master.core.registry;

import com.google.common.collect.Sets;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.client.FallbackWorkers;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The addresses that get heartbeats on behalf of one epoch, to find workers to use and data that is not where it was
 * placed. They are the first of the epoch's {@link FallbackWorkers}, so their number depends on the job's size and not
 * the service's, and they include every worker to which a writer may fail over. For the loop only.
 */
public final class MonitoredWorkers {
    public static final int MIN_WIDTH = WorkerRegistry.SMALL_SERVICE;

    /** Further addresses make up for unusable ones, up to this many times the width. */
    private static final int MAX_WIDTH_FACTOR = 4;

    /** A placement waits this long for workers that have neither answered nor failed. */
    private static final long FIRST_CONTACT_MILLIS = 3_000;

    private static final long POLL_MILLIS = 5;

    private final WorkerRegistry registry;
    private final long epoch;
    private final AddressScanner scanner;
    private int width = MIN_WIDTH;
    private long discoveryVersion = -1;
    private List<Endpoint> ordered = List.of();
    private List<WorkerHeartbeater> primary = List.of();
    private Set<WorkerHeartbeater> all = Set.of();
    private @Nullable CompletableFuture<Void> widening;
    private boolean monitorsAll;
    private boolean closed;

    public MonitoredWorkers(WorkerRegistry registry, long epoch) {
        this.registry = registry;
        this.epoch = epoch;
        this.scanner = new AddressScanner(registry, epoch);
    }

    public int width() {
        return width;
    }

    /** Extends the monitored addresses while a worker is unreachable. Call it twice a second. */
    public void reconcile(boolean workerIsAway, boolean dataIsMissing) {
        scanner.reconcile(workerIsAway, dataIsMissing);
        refresh();
    }

    /** Monitors at least this many addresses. Completes on the loop, once they have had time to answer. */
    public CompletableFuture<Void> widenTo(int addresses) {
        CompletableFuture<Void> result = widening;
        if (addresses > width) {
            width = addresses;
            discoveryVersion = -1;
        } else if (result != null) {
            return result;
        }
        if (result == null || result.isDone()) {
            result = new CompletableFuture<>();
            widening = result;
            awaitAnswers(result);
        }
        return result;
    }

    private void awaitAnswers(CompletableFuture<Void> result) {
        refresh();
        long cutoff = registry.now() - FIRST_CONTACT_MILLIS;
        boolean namesAreTried = registry.discovery.hasTriedAll() || cutoff >= 0;
        boolean addressesAreTried = primary.stream().allMatch(each -> each.hasBeenTried() || each.createdAt <= cutoff);
        if (closed || registry.isStopped() || (namesAreTried && addressesAreTried)) {
            result.complete(null);
        } else {
            registry.client.loop().schedule(POLL_MILLIS, () -> awaitAnswers(result));
        }
    }

    public boolean isWidening() {
        return widening != null && !widening.isDone();
    }

    /** While set, every address in {@code dovetail.workers} is monitored. */
    public void monitorAll(boolean value) {
        monitorsAll = value;
        refresh();
    }

    /** Updates the monitored addresses from the discovered ones and the workers' last responses. */
    public void refresh() {
        if (closed) {
            return;
        }
        WorkerDiscovery discovery = registry.discovery;
        if (discoveryVersion != discovery.version()) {
            discoveryVersion = discovery.version();
            ordered = FallbackWorkers.of(epoch, discovery.addresses(), MAX_WIDTH_FACTOR * width);
        }
        primary = new ArrayList<>();
        for (int i = 0, usable = 0; i < ordered.size() && usable < width; i++) {
            WorkerHeartbeater heartbeater = registry.heartbeaterAt(ordered.get(i));
            heartbeater.isPrimary = true;
            primary.add(heartbeater);
            usable += heartbeater.isUnusable() ? 0 : 1;
        }
        Set<WorkerHeartbeater> next = new LinkedHashSet<>(primary);
        (monitorsAll ? discovery.addresses() : scanner.addresses())
                .forEach(address -> next.add(registry.heartbeaterAt(address)));
        replaceHeartbeaters(next);
    }

    private void replaceHeartbeaters(Set<WorkerHeartbeater> next) {
        Sets.difference(all, next).forEach(heartbeater -> heartbeater.monitors.remove(this));
        for (WorkerHeartbeater added : Sets.difference(next, all)) {
            added.monitors.put(this, epoch);
            added.heartbeatIfDue();
        }
        all = next;
    }

    /** The reachable workers from which the job may choose. */
    public List<RegisteredWorker> candidates() {
        return reachable(primary);
    }

    /** The reachable workers that tasks fail over to without asking the master. */
    public List<RegisteredWorker> fallbackWorkers() {
        return reachable(primary.subList(0, Math.min(primary.size(), FallbackWorkers.FOR_TASKS)));
    }

    /** The candidates, and the reachable workers that a scan has found. */
    public List<RegisteredWorker> allReachable() {
        return reachable(all);
    }

    private static List<RegisteredWorker> reachable(Collection<WorkerHeartbeater> heartbeaters) {
        return heartbeaters.stream()
                .map(heartbeater -> heartbeater.registered)
                .filter(Objects::nonNull)
                .filter(RegisteredWorker::isReachable)
                .distinct()
                .toList();
    }

    /** Describes why each address is unusable, for a job that has no worker. */
    public String describeProblems() {
        Map<Endpoint, String> problems = new LinkedHashMap<>();
        primary.forEach(heartbeater -> problems.put(heartbeater.endpoint, heartbeater.problem()));
        return problems.isEmpty() ? "no name resolves" : Failures.list(problems);
    }

    /** The addresses at which the last heartbeat failed, including those at which no worker has ever answered. */
    public Set<Endpoint> failingAddresses() {
        return all.stream()
                .filter(heartbeater -> heartbeater.failing)
                .map(heartbeater -> heartbeater.endpoint)
                .collect(Collectors.toSet());
    }

    /** Whether an address is silent, and not that of a drained worker. A writer may have failed over to it. */
    public boolean hasSilentAddress() {
        return all.stream()
                .anyMatch(each ->
                        each.registered == null || !(each.registered.isReachable() || each.registered.isDrained()));
    }

    /** Whether each address has failed, or has answered with an id of its own. */
    public boolean hasTriedAll() {
        return all.stream().allMatch(WorkerHeartbeater::hasBeenTried);
    }

    public boolean hasAuthFailure() {
        return primary.stream().anyMatch(WorkerHeartbeater::hasAuthFailure);
    }

    /** Whether a worker answers at each address. */
    public boolean reachesAll() {
        return registry.discovery.hasTriedAll() && all.stream().allMatch(WorkerHeartbeater::isResponding);
    }

    public void close() {
        closed = true;
        primary = List.of();
        replaceHeartbeaters(Set.of());
    }
}
