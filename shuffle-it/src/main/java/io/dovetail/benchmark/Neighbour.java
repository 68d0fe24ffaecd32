package io.dovetail.benchmark;

import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.testing.ProcessCluster;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;

/**
 * Times a small exchange alone, and while large ones keep the same worker busy. It runs without Flink, whose tasks on
 * one host would compete for slots and cores far more than for the worker.
 */
final class Neighbour {
    private static final int SMALL_TASKS = 8;
    private static final int LARGE_TASKS = 16;
    private static final int LARGE_SLOTS = 4;
    private static final int WARM_UPS = 5;

    private final Run run;
    private final int port;

    private Neighbour(Run run, int port) {
        this.run = run;
        this.port = port;
    }

    static void measure(Run run) throws Exception {
        try (ProcessCluster cluster = run.startWorker();
                ShuffleClient small = Exchange.newClient(2);
                ShuffleClient large = Exchange.newClient(LARGE_SLOTS)) {
            new Neighbour(run, cluster.workers().get(0).port()).compare(small, large);
        }
    }

    private void compare(ShuffleClient small, ShuffleClient large) throws Exception {
        large(large);
        for (int i = 0; i < WARM_UPS; i++) {
            small(small);
        }
        Samples alone = new Samples();
        Samples beside = new Samples();
        Samples largeSeconds = new Samples();
        for (int round = 0; round < run.rounds(); round++) {
            alone.add(1e3 * small(small));
            FutureTask<Double> busy = new FutureTask<>(() -> large(large));
            new Thread(busy, "large").start();
            do {
                beside.add(1e3 * small(small));
            } while (!busy.isDone());
            largeSeconds.add(busy.get());
        }
        run.print("  4 MB alone: %s ms", alone);
        run.print(
                "  4 MB beside %,d MB: %s ms, while the large one took %s s", run.scaled(1_024), beside, largeSeconds);
        run.print("  ratio of the medians: %.2f", beside.median() / alone.median());
    }

    private double small(ShuffleClient client) throws Exception {
        return exchange(client, SMALL_TASKS, 2, 64_000);
    }

    private double large(ShuffleClient client) throws Exception {
        return exchange(client, LARGE_TASKS, LARGE_SLOTS, run.scaled(4_000_000));
    }

    private double exchange(ShuffleClient client, int tasks, int slots, int sliceBytes) throws Exception {
        Exchange exchange = new Exchange(client, port, tasks, sliceBytes);
        Queue<PartitionWriter> written = new ConcurrentLinkedQueue<>();
        double seconds = Tasks.run(tasks, slots, producer -> written.add(exchange.write(exchange.spec(producer, 0))))
                + Tasks.run(tasks, slots, consumer -> exchange.read(consumer, 0, tasks));
        written.forEach(PartitionWriter::abort);
        return seconds;
    }
}
