package io.dovetail.benchmark;

import com.google.common.io.MoreFiles;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Sends far more data through a worker than its memory, page cache included, can hold. */
final class Volume {
    private static final int PRODUCERS = 200;
    private static final int CONSUMERS = 100;
    private static final int SLOTS = 4;
    private static final long LIMIT_BYTES = 1L << 30;

    private Volume() {}

    static void measure(Run run) throws Exception {
        for (int round = 0; round < run.rounds(); round++) {
            Optional<Path> cgroup = Optional.empty();
            Path data;
            try (ProcessCluster cluster = run.startWorker()) {
                WorkerProcess worker = cluster.workers().get(0);
                data = worker.folder();
                cgroup = limit(run, worker);
                exchange(run, worker, cgroup.isPresent());
            } finally {
                if (cgroup.isPresent()) {
                    Files.delete(cgroup.get());
                }
            }
            MoreFiles.deleteRecursively(data);
        }
    }

    private static Optional<Path> limit(Run run, WorkerProcess worker) {
        try {
            Path cgroup = PageCache.limit(worker.pid(), LIMIT_BYTES);
            run.print("  A cgroup limits the worker and its page cache to %d MiB.", LIMIT_BYTES >> 20);
            return Optional.of(cgroup);
        } catch (IOException e) {
            run.print("  The page cache is NOT limited (%s).", e);
            run.print(
                    "  The files are evicted before the reads. To exceed the cache, raise --scale past the machine's memory.");
            return Optional.empty();
        }
    }

    private static void exchange(Run run, WorkerProcess worker, boolean limited) throws Exception {
        try (ShuffleClient client = Exchange.newClient(SLOTS)) {
            Exchange exchange = new Exchange(client, worker.port(), CONSUMERS, run.scaled(1_000_000));
            double write = Tasks.run(PRODUCERS, SLOTS, producer -> exchange.write(exchange.spec(producer, 0)));
            double gigabytes = worker.bytesOnDisk() / 1e9;
            if (!limited) {
                PageCache.evict(worker.folder());
            }
            double read = Tasks.run(CONSUMERS, SLOTS, consumer -> exchange.read(consumer, 0, PRODUCERS));
            run.print(
                    "  %.2f GB written in %.1f s (%.2f GB/s) and read in %.1f s (%.2f GB/s), %.2f GB of it from the device",
                    gigabytes,
                    write,
                    gigabytes / write,
                    read,
                    gigabytes / read,
                    Processes.counter(worker.pid(), "io", "read_bytes") / 1e9);
            run.print(
                    "  worker: CPU %.1f s, peak memory %.0f MB, most heap after a collection %d MB",
                    Processes.cpuSeconds(List.of(worker)),
                    Processes.peakMegabytes(List.of(worker)),
                    Processes.heapMegabytes(List.of(worker)));
        }
    }
}
