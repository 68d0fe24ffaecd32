package io.dovetail.api.client;

import io.dovetail.api.Engine;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.tls.ClientTls;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** The clients of one task process: one for every four slots, used in turn, on one memory budget. Thread-safe. */
public final class ShuffleClientPool implements AutoCloseable {
    private static final int SLOTS_PER_LOOP = 4;
    private static final int MAX_LOOPS = 8;

    private final List<ShuffleClient> clients;
    private final AtomicInteger nextIndex = new AtomicInteger();

    public ShuffleClientPool(long memoryBytes, int slots, String zone, ClientTls tls, Credentials credentials) {
        MemoryBudget memory = new MemoryBudget(memoryBytes, slots);
        clients = Stream.generate(() -> new SocketNetwork("dovetail-client", tls))
                .limit(Math.max(1, Math.min(MAX_LOOPS, slots / SLOTS_PER_LOOP)))
                .map(network -> new ShuffleClient(network, memory, credentials).preferZone(zone))
                .toList();
    }

    public ShuffleClientPool forEngine(Engine engine) {
        clients.forEach(client -> client.forEngine(engine));
        return this;
    }

    public ShuffleClient next() {
        return clients.get(Math.floorMod(nextIndex.getAndIncrement(), clients.size()));
    }

    @Override
    public void close() {
        clients.forEach(ShuffleClient::close);
    }
}
