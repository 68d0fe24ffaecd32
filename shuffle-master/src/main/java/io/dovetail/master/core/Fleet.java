package io.dovetail.master.core;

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
 * The workers that a master is in touch with: those that hold a lease of its jobs, and those that a job's {@link Watch}
 * names. In a small service that is all of them.
 */
final class Fleet {
    /** Longer than the answer to a sync may take, during which a new worker does not count as reachable yet. */
    private static final long REMEMBER_MILLIS = 30_000;

    private static final long FORGET_MILLIS = 500;

    /** Told of what the workers say. */
    interface Listener {
        void onUnclaimed(Member worker, long epoch);

        void onOverflow(Member worker, Overflow overflow);

        void onProgress();
    }

    private final ShuffleClient client;
    private final Listener listener;
    private final AddressList list;
    private final Map<Endpoint, Contact> contacts = new LinkedHashMap<>();
    private final Map<Long, Member> members = new LinkedHashMap<>();
    private long now;
    private boolean stopped;

    Fleet(ShuffleClient client, List<WorkerAddress> addresses, Listener listener) {
        this.client = client;
        this.listener = listener;
        this.list = new AddressList(this, client.network(), addresses);
    }

    /** Milliseconds for which the master has run. A pause of this process does not count against the workers. */
    long now() {
        return now;
    }

    Loop loop() {
        return client.loop();
    }

    /** How much later than its return this worker may be found, if it comes back at another address. */
    long nameCacheMillis(Member worker) {
        return client.nameCacheMillis(List.of(worker.reachedAt));
    }

    AddressList list() {
        return list;
    }

    void tick(long millis) {
        now += millis;
        list.resolveIfDue();
        if (now % FORGET_MILLIS == 0) {
            // Before the syncs, since an address that is being asked is kept.
            forgetUnused();
        }
        smallService().forEach(address -> contact(address).setMatters());
        contacts.values().forEach(Contact::syncIfDue);
    }

    /** Addresses that are kept in touch even without a job, so that the log shows a wrong one at once. */
    private Set<Endpoint> smallService() {
        return list.hasTriedAll() && list.addresses().size() <= Watch.NARROWEST ? list.addresses() : Set.of();
    }

    Collection<Member> members() {
        return members.values();
    }

    @Nullable
    Member find(long id) {
        return members.get(id);
    }

    /** Also makes the master look for the worker at this address, if it knows of no other. */
    Member member(long id, Endpoint endpoint) {
        Member member = members.computeIfAbsent(id, key -> new Member(id, endpoint, now));
        contact(member.reachedAt);
        return member;
    }

    /** Whether the operator's list leads to this worker. */
    boolean lists(Member worker) {
        return list.addresses().contains(worker.reachedAt)
                || worker.contacts.stream().anyMatch(contact -> list.addresses().contains(contact.endpoint()));
    }

    void onUnclaimed(Member worker, List<Long> epochs) {
        epochs.forEach(epoch -> listener.onUnclaimed(worker, epoch));
    }

    void onOverflow(Member worker, Overflow overflow) {
        listener.onOverflow(worker, overflow);
    }

    void onProgress() {
        listener.onProgress();
    }

    void stop() {
        stopped = true;
    }

    boolean isStopped() {
        return stopped;
    }

    Contact contact(Endpoint endpoint) {
        return contacts.computeIfAbsent(endpoint, key -> new Contact(this, client, endpoint));
    }

    /** A worker that has left the list stays known for as long as a job has a lease on it. */
    private void forgetUnused() {
        Set<Endpoint> needed = new HashSet<>(smallService());
        for (Member member : members.values()) {
            if (!member.ledgers.isEmpty()) {
                needed.add(member.reachedAt);
                contact(member.reachedAt).setMatters();
            }
        }
        contacts.values().removeIf(contact -> !needed.contains(contact.endpoint()) && contact.closeIfUnused());
        members.values()
                .removeIf(member ->
                        member.ledgers.isEmpty() && !member.isReachable() && now - member.dueAt > REMEMBER_MILLIS);
    }
}
