package io.dovetail.sim;

import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.StreamHandler;
import io.dovetail.api.net.Network;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** Keeps a worker at its limit of memory for clients, with valid reads whose consumers take nothing. */
final class PausedReaders {
    /** So many that none holds more than its share. */
    private static final int CONNECTIONS = 12;

    private static final long TOP_UP_MILLIS = 500;

    private final SimCluster cluster;
    private final SimWorker worker;
    private final List<ShuffleClient> clients;
    private int turn;
    private boolean stopped;

    PausedReaders(SimCluster cluster, SimWorker worker) {
        this.cluster = cluster;
        this.worker = worker;
        Network network = cluster.network.seenFrom(new SimProcess(cluster.clock));
        clients = Stream.generate(() -> new ShuffleClient(network, new MemoryBudget(0, 1)))
                .limit(CONNECTIONS)
                .toList();
        topUp();
    }

    private void topUp() {
        if (stopped) {
            return;
        }
        Output output =
                cluster.committed().stream().filter(worker::has).findFirst().orElse(null);
        // An entry of resumeAt takes 64 bytes of the worker's memory, and a read without any about 1,500.
        for (long left = worker.freeHeapForClients(); output != null && left > 0; ) {
            int entries = left > 64 << 10 ? 100 : 0;
            open(output, entries);
            left -= 1_500 + 64 * entries;
        }
        cluster.clock.after(TOP_UP_MILLIS, this::topUp);
    }

    private void open(Output output, int entries) {
        Map<Integer, Integer> resumeAt = new HashMap<>();
        IntStream.range(0, entries).forEach(partition -> resumeAt.put(partition, 0));
        Selection whole = new Selection(RoaringBitmap.bitmapOf(output.number()), 0, Output.SUBPARTITIONS - 1);
        Read read = new Read(output.epoch(), Mode.FAST, List.of(whole), resumeAt);
        StreamHandler ignored = new StreamHandler() {
            @Override
            public void onMessage(Message message) {}

            @Override
            public void onFailure(Throwable cause) {}
        };
        clients.get(turn++ % CONNECTIONS)
                .connect(worker.address(), connection -> connection.open(read, ignored), cause -> {});
    }

    void stop() {
        stopped = true;
        clients.forEach(ShuffleClient::close);
    }
}
