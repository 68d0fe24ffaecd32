package io.dovetail.api.client;

import io.dovetail.api.auth.Credentials;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.tls.ClientTls;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.TaskManagerOptions;

/** A TaskManager's clients: one event loop for every four slots, handed out in turn, on one memory budget. */
public final class ShuffleClientPool implements AutoCloseable {
    private static final int SLOTS_PER_LOOP = 4;
    private static final int MAX_LOOPS = 8;

    private final List<ShuffleClient> clients;
    private final AtomicInteger turn = new AtomicInteger();

    public ShuffleClientPool(
            Configuration configuration, int slots, String zone, ClientTls tls, Credentials credentials) {
        // Flink's own shuffle takes half of this memory for cached datasets, and its RPC needs some.
        long bytes =
                configuration.get(TaskManagerOptions.FRAMEWORK_OFF_HEAP_MEMORY).getBytes() / 5;
        MemoryBudget memory = new MemoryBudget(bytes, slots);
        clients = Stream.generate(() ->
                        new ShuffleClient(new SocketNetwork("dovetail-client", tls), memory, credentials).inZone(zone))
                .limit(Math.max(1, Math.min(MAX_LOOPS, slots / SLOTS_PER_LOOP)))
                .toList();
    }

    public ShuffleClient next() {
        return clients.get(Math.floorMod(turn.getAndIncrement(), clients.size()));
    }

    @Override
    public void close() {
        clients.forEach(ShuffleClient::close);
    }
}
