package io.dovetail.master.core.registry;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.ControlMessages.Overflow;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The workers that a master is in touch with: those that hold a lease of its jobs, and those that a job's
 * {@link MonitoredWorkers} names. In a small service that is all of them.
 */
public final class WorkerRegistry {
    /** Longer than the answer to a sync may take, during which a new worker does not count as reachable yet. */
    private static final long REMEMBER_MILLIS = 30_000;

    private static final long FORGET_MILLIS = 500;

    /** Told of what the workers say. */
    public interface Listener {
        void onUnclaimed(RegisteredWorker worker, long epoch);

        void onOverflow(RegisteredWorker worker, Overflow overflow);

        void onProgress();
    }

    private final ShuffleClient client;
    private final Listener listener;
    private final WorkerDiscovery list;
    private final Map<Endpoint, WorkerHeartbeater> contacts = new LinkedHashMap<>();
    private final Map<Long, RegisteredWorker> members = new LinkedHashMap<>();
    private final TickClock clock = new TickClock();
    private boolean stopped;

    public WorkerRegistry(ShuffleClient client, List<WorkerAddress> addresses, Listener listener) {
        this.client = client;
        this.listener = listener;
        this.list = new WorkerDiscovery(clock, client.network(), addresses);
    }

    public TickClock clock() {
        return clock;
    }

    public long now() {
        return clock.now();
    }

    Loop loop() {
        return client.loop();
    }

    /** How much later than its return this worker may be found, if it comes back at another address. */
    public long nameCacheMillis(RegisteredWorker worker) {
        return client.nameCacheMillis(List.of(worker.reachedAt));
    }

    public WorkerDiscovery list() {
        return list;
    }

    public void tick(long millis) {
        clock.advance(millis);
        list.resolveIfDue();
        if (now() % FORGET_MILLIS == 0) {
            // Before the syncs, since an address that is being asked is kept.
            forgetUnused();
        }
        smallService().forEach(address -> contact(address).setMatters());
        contacts.values().forEach(WorkerHeartbeater::syncIfDue);
    }

    /** Addresses that are kept in touch even without a job, so that the log shows a wrong one at once. */
    private Set<Endpoint> smallService() {
        return list.hasTriedAll() && list.addresses().size() <= MonitoredWorkers.NARROWEST
                ? list.addresses()
                : Set.of();
    }

    public Collection<RegisteredWorker> members() {
        return members.values();
    }

    public @Nullable RegisteredWorker find(long id) {
        return members.get(id);
    }

    /** Also makes the master look for the worker at this address, if it knows of no other. */
    public RegisteredWorker member(long id, Endpoint endpoint) {
        RegisteredWorker member = members.computeIfAbsent(id, key -> new RegisteredWorker(id, endpoint, now()));
        contact(member.reachedAt);
        return member;
    }

    /** Whether the operator's list leads to this worker. */
    public boolean lists(RegisteredWorker worker) {
        return list.addresses().contains(worker.reachedAt)
                || worker.contacts.stream().anyMatch(contact -> list.addresses().contains(contact.endpoint()));
    }

    void onUnclaimed(RegisteredWorker worker, List<Long> epochs) {
        epochs.forEach(epoch -> listener.onUnclaimed(worker, epoch));
    }

    void onOverflow(RegisteredWorker worker, Overflow overflow) {
        listener.onOverflow(worker, overflow);
    }

    void onProgress() {
        listener.onProgress();
    }

    public void stop() {
        stopped = true;
    }

    public boolean isStopped() {
        return stopped;
    }

    WorkerHeartbeater contact(Endpoint endpoint) {
        return contacts.computeIfAbsent(endpoint, key -> new WorkerHeartbeater(this, client, endpoint));
    }

    /** A worker that has left the list stays known for as long as a job has a lease on it. */
    private void forgetUnused() {
        Set<Endpoint> needed = new HashSet<>(smallService());
        for (RegisteredWorker member : members.values()) {
            if (!member.ledgers.isEmpty()) {
                needed.add(member.reachedAt);
                contact(member.reachedAt).setMatters();
            }
        }
        contacts.values().removeIf(contact -> !needed.contains(contact.endpoint()) && contact.closeIfUnused());
        members.values()
                .removeIf(member ->
                        member.ledgers.isEmpty() && !member.isReachable() && now() - member.dueAt > REMEMBER_MILLIS);
    }
}
