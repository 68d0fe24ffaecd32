package io.dovetail.benchmark;

import com.google.common.base.Stopwatch;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import java.util.List;

/** Times a worker from SIGKILL until it serves again, empty and then full. Its files stay in the page cache. */
final class Restart {
    private static final int PARTITIONS_PER_RESULT = 1_000;
    private static final int SLOTS = 32;

    private Restart() {}

    static void measure(Run run) throws Exception {
        int partitions = run.scaled(100_000);
        try (ProcessCluster cluster = run.startWorker();
                ShuffleClient client = Exchange.newClient(SLOTS)) {
            WorkerProcess worker = cluster.workers().get(0);
            run.print("  ready when empty: %s s", restarts(run, worker));
            Exchange exchange = new Exchange(client, worker.port(), 10, 100);
            double write = Tasks.run(
                    partitions, SLOTS, number -> exchange.write(exchange.spec(number, number / PARTITIONS_PER_RESULT)));
            run.print(
                    "  ready with %,d partitions, which took %.1f s to write: %s s",
                    partitions, write, restarts(run, worker));
            for (int first = 0; first < partitions; first += PARTITIONS_PER_RESULT) {
                exchange.read(0, first, Math.min(PARTITIONS_PER_RESULT, partitions - first));
            }
            run.print(
                    "  worker: peak memory %.0f MB, most heap after a collection %d MB",
                    Processes.peakMegabytes(List.of(worker)), Processes.heapMegabytes(List.of(worker)));
        }
    }

    private static Samples restarts(Run run, WorkerProcess worker) {
        Samples seconds = new Samples();
        for (int round = 0; round < run.rounds(); round++) {
            Stopwatch watch = Stopwatch.createStarted();
            worker.restart();
            seconds.add(Samples.seconds(watch));
        }
        return seconds;
    }
}
