package io.dovetail.worker.server;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.worker.store.MemoryPool;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/**
 * Keeps all connections together within the {@link ClientLimits}. At a limit it evicts a connection that is stalled or
 * idle, or that holds far more than the others. If there is none, it refuses the new request. Thread-safe.
 */
public final class AdmissionController {
    private static final int IDLE_SECONDS = 10;
    private static final int STALLED_SECONDS = 2;

    /** A connection that holds over an eighth of the clients' heap may be evicted for smaller ones. */
    private static final int LARGE_HOLDER_DIVISOR = 8;

    /** Heartbeats have a separate limit of an eighth of the clients' heap. */
    private static final int HEARTBEAT_HEAP_DIVISOR = 8;

    private record ShareKey(MemoryPool pool, String tenant) {}

    private record Holder(ConnectionAccount account, long bytes, boolean isStalled) {}

    private final ClientLimits limits;
    private final AtomicLong heldBytes = new AtomicLong();
    private final AtomicLong heartbeatBytes = new AtomicLong();
    private final LongAdder refusals = new LongAdder();
    private final Map<ShareKey, MemoryQuota.Shares> shares = new ConcurrentHashMap<>();

    /** The bytes that the last eviction will free. Reset when one of the evicted connections has closed. */
    private volatile long evictedBytes;

    // Both are guarded by this object's lock, and are in order of arrival.
    private final Set<ConnectionAccount> unauthenticated = new LinkedHashSet<>();
    private final SetMultimap<String, ConnectionAccount> admitted = LinkedHashMultimap.create();

    AdmissionController(ClientLimits limits) {
        this.limits = limits;
    }

    public ClientLimits limits() {
        return limits;
    }

    public synchronized int connections() {
        return unauthenticated.size() + admitted.size();
    }

    /** Heartbeats have their own memory, so readers cannot make a worker look lost. A connection gets at most half. */
    boolean tryTakeForHeartbeat(long bytes, long heldByRequester) {
        long limit = limits.heapBytes() / HEARTBEAT_HEAP_DIVISOR;
        return heldByRequester + bytes <= limit / 2
                && heartbeatBytes.getAndUpdate(held -> held + bytes <= limit ? held + bytes : held) + bytes <= limit;
    }

    void giveBackForHeartbeat(long bytes) {
        heartbeatBytes.addAndGet(-bytes);
    }

    public long heldBytes() {
        return heldBytes.get();
    }

    /** Returns how many requests were refused and connections closed because of these limits. */
    public long refusals() {
        return refusals.sum();
    }

    /** Counts a refused request. Clients retry after this kind of error, and a writer resumes. */
    RefusedException refuse(String why) {
        refusals.increment();
        return new RefusedException(Reason.INVALID, why);
    }

    RefusedException outOfMemory() {
        refusals.increment();
        String why = "the worker's " + (limits.heapBytes() >> 20) + " MB for requests and streams are in use";
        return new RefusedException(Reason.BUSY, why + "; add workers, or give them more memory");
    }

    /** Evicts the oldest unauthenticated connection at the limit. Real clients authenticate within milliseconds. */
    synchronized ConnectionAccount onConnected(Loop loop, Consumer<ErrorResponse> close) {
        if (unauthenticated.size() >= limits.unauthenticated()) {
            ConnectionAccount oldest = unauthenticated.iterator().next();
            unauthenticated.remove(oldest);
            oldest.evict("at most " + limits.unauthenticated() + " connections may wait to authenticate");
        }
        ConnectionAccount account = new ConnectionAccount(this, loop, close);
        unauthenticated.add(account);
        return account;
    }

    synchronized void admit(ConnectionAccount account, String tenant) throws RefusedException {
        if (admitted.size() >= limits.connections()) {
            String why = "the worker is at its limit of " + limits.connections()
                    + " connections; add workers, or give them more heap and file descriptors";
            ConnectionAccount victim = connectionToEvictFor(tenant).orElseThrow(() -> refuse(why));
            admitted.values().remove(victim);
            victim.evict(why);
        }
        unauthenticated.remove(account);
        admitted.put(tenant, account);
    }

    private Optional<ConnectionAccount> connectionToEvictFor(String tenant) {
        Comparator<ConnectionAccount> byIdleness = Comparator.comparingInt(ConnectionAccount::idleSeconds);
        return admitted.values().stream()
                .max(byIdleness)
                .filter(account -> account.idleSeconds() >= IDLE_SECONDS)
                .or(() -> admitted.asMap().values().stream()
                        .max(Comparator.comparingInt(Collection::size))
                        .filter(most -> most.size() > admitted.get(tenant).size() + 1)
                        .flatMap(most -> most.stream().max(byIdleness)));
    }

    synchronized void onClosed(ConnectionAccount account) {
        unauthenticated.remove(account);
        admitted.remove(account.tenant(), account);
        if (account.isEvicted()) {
            evictedBytes = 0;
        }
    }

    MemoryQuota.Shares sharesOf(MemoryPool pool, String tenant) {
        return shares.computeIfAbsent(new ShareKey(pool, tenant), key -> MemoryQuota.Shares.of(pool, tenant));
    }

    boolean tryTake(ConnectionAccount account, long bytes, boolean mayEvict) {
        long total = heldBytes.addAndGet(bytes);
        boolean fits = total <= limits.heapBytes() + evictedBytes || (mayEvict && evictFor(account, bytes));
        if (fits && total <= ceiling()) {
            return true;
        }
        giveBack(bytes);
        return false;
    }

    /** A response cannot be refused, so this always counts it. Returns false if the total exceeds the ceiling. */
    boolean takeForResponse(long bytes) {
        return heldBytes.addAndGet(bytes) <= ceiling();
    }

    /** Responses, and the memory of evicted connections that have not closed yet, may exceed the limit up to this. */
    private long ceiling() {
        return limits.heapBytes() + limits.heapBytes() / 4;
    }

    void giveBack(long bytes) {
        heldBytes.addAndGet(-bytes);
    }

    /** Returns whether the request fits once the evicted connections have closed. */
    private synchronized boolean evictFor(ConnectionAccount requester, long wanted) {
        long over = heldBytes.get() - limits.heapBytes();
        long excess = over;
        Map<String, Long> byTenant = new HashMap<>();
        List<Holder> holders = new ArrayList<>();
        for (Map.Entry<String, ConnectionAccount> entry : admitted.entries()) {
            ConnectionAccount account = entry.getValue();
            long bytes = account.heldBytes();
            if (account.isEvicted()) {
                excess -= bytes;
            } else if (bytes > 0) {
                byTenant.merge(entry.getKey(), bytes, Long::sum);
                holders.add(new Holder(account, bytes, account.slowSeconds() >= STALLED_SECONDS));
            }
        }
        long largeBytes = Math.max(limits.heapBytes() / LARGE_HOLDER_DIVISOR, requester.heldBytes() + wanted);
        long requesterTenantBytes = byTenant.getOrDefault(requester.tenant(), 0L) + wanted;
        holders.removeIf(holder -> holder.account.equals(requester)
                || !(holder.isStalled
                        || holder.bytes > largeBytes
                        || byTenant.getOrDefault(holder.account.tenant(), 0L) > 2 * requesterTenantBytes));
        if (holders.stream().mapToLong(Holder::bytes).sum() < excess) {
            return false;
        }
        holders.sort(Comparator.comparing(Holder::isStalled)
                .thenComparingLong(Holder::bytes)
                .reversed());
        for (int i = 0; excess > 0; i++) {
            Holder holder = holders.get(i);
            holder.account.evict("the worker is short of memory, and this connection "
                    + (holder.isStalled ? "has stalled" : "holds more than its share"));
            excess -= holder.bytes;
        }
        evictedBytes = over - excess;
        return true;
    }
}
