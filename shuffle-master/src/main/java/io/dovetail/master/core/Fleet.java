package io.dovetail.master.core;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.client.ShuffleClient;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The workers that a master knows of: those behind the operator's list, and any that hold data of its jobs. */
final class Fleet {
    private static final Logger LOG = LoggerFactory.getLogger(Fleet.class);
    private static final long RESOLVE_MILLIS = 2_000;

    /** Longer than the answer to a sync may take, during which a new worker does not count as reachable yet. */
    private static final long REMEMBER_MILLIS = 30_000;

    /** Told of what the workers say. */
    interface Listener {
        void onUnclaimed(Member worker, long epoch);

        void onProgress();
    }

    private final ShuffleClient client;
    private final Listener listener;
    private final List<Seed> seeds;
    private final Map<Endpoint, Contact> contacts = new LinkedHashMap<>();
    private final Map<Long, Member> members = new LinkedHashMap<>();
    private long now;
    private boolean stopped;

    Fleet(ShuffleClient client, List<WorkerAddress> addresses, Listener listener) {
        this.client = client;
        this.listener = listener;
        this.seeds = addresses.stream().map(Seed::new).toList();
    }

    /** Milliseconds for which the master has run. A pause of this process does not count against the workers. */
    long now() {
        return now;
    }

    void tick(long millis) {
        now += millis;
        seeds.forEach(Seed::resolveIfDue);
        contacts.values().forEach(Contact::syncIfDue);
    }

    Collection<Member> members() {
        return members.values();
    }

    /** Also makes the master look for the worker at this address, if it knows of no other. */
    Member member(long id, Endpoint endpoint) {
        Member member = members.computeIfAbsent(id, key -> new Member(id, endpoint, now));
        contact(member.endpoint);
        return member;
    }

    /** Whether each address has answered or failed once. */
    boolean hasTriedAll() {
        return seeds.stream().allMatch(seed -> seed.tried)
                && contacts.values().stream().allMatch(Contact::hasBeenTried);
    }

    void onUnclaimed(Member worker, List<Long> epochs) {
        epochs.forEach(epoch -> listener.onUnclaimed(worker, epoch));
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

    private Contact contact(Endpoint endpoint) {
        return contacts.computeIfAbsent(endpoint, key -> new Contact(this, client, endpoint));
    }

    /** A worker that has left the list stays known for as long as a job has a lease on it. */
    void forgetUnused() {
        Set<Endpoint> listed = new HashSet<>();
        seeds.forEach(seed -> listed.addAll(seed.endpoints));
        for (Member member : members.values()) {
            if (!member.ledgers.isEmpty()) {
                listed.add(member.endpoint);
                contact(member.endpoint);
            }
        }
        contacts.keySet().retainAll(listed);
        members.values().stream()
                .filter(member -> !listed.contains(member.endpoint))
                .forEach(member -> member.status = null);
        members.values()
                .removeIf(member ->
                        member.ledgers.isEmpty() && !member.isReachable() && now - member.dueAt > REMEMBER_MILLIS);
    }

    private final class Seed {
        final WorkerAddress address;
        List<Endpoint> endpoints = List.of();
        long dueAt;
        boolean tried;

        Seed(WorkerAddress address) {
            this.address = address;
        }

        /** A name that stops resolving keeps its last addresses, so an outage of DNS is not one of the workers. */
        void resolveIfDue() {
            if (now < dueAt) {
                return;
            }
            dueAt = Long.MAX_VALUE;
            client.network().resolve(address).whenComplete((found, failure) -> {
                if (failure == null) {
                    endpoints = found;
                    found.forEach(endpoint -> contact(endpoint).syncIfDue());
                } else if (!tried) {
                    LOG.warn("{} in dovetail.workers does not resolve yet.", address);
                }
                tried = true;
                dueAt = now + RESOLVE_MILLIS;
                onProgress();
            });
        }
    }
}
