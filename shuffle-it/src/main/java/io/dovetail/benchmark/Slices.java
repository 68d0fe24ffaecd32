package io.dovetail.benchmark;

import com.google.common.io.MoreFiles;
import io.dovetail.api.client.ShuffleClient;
import java.io.IOException;
import java.nio.file.Path;

/** Counts the reads that a square exchange of small slices costs a worker whose files are not in the page cache. */
final class Slices {
    private static final int SLICE_BYTES = 200;
    private static final int SLOTS = 4;

    private record Reads(long byWorker, long systemCalls, long bytesFromDevice) {
        static Reads of(CountedWorker worker) throws IOException {
            return new Reads(
                    worker.diskReads(),
                    Processes.counter(worker.pid(), "io", "syscr"),
                    Processes.counter(worker.pid(), "io", "read_bytes"));
        }
    }

    private Slices() {}

    static void measure(Run run) throws Exception {
        int side = run.scaledSide(2_000);
        run.print(
                "  %,d producers and as many consumers: %,d slices, %,d MB",
                side, (long) side * side, (long) side * side * SLICE_BYTES / 1_000_000);
        for (int round = 0; round < run.rounds(); round++) {
            Path folder = run.newFolder();
            try (CountedWorker worker = new CountedWorker(folder);
                    ShuffleClient client = Exchange.newClient(SLOTS)) {
                Exchange exchange = new Exchange(client, worker.port(), side, SLICE_BYTES);
                Reads atStart = Reads.of(worker);
                double write = Tasks.run(side, SLOTS, producer -> exchange.write(exchange.spec(producer, 0)));
                PageCache.evict(folder);
                Reads written = Reads.of(worker);
                report(run, "write", write, atStart, written);
                double read = Tasks.run(side, SLOTS, consumer -> exchange.read(consumer, 0, side));
                report(run, "read", read, written, Reads.of(worker));
            }
            MoreFiles.deleteRecursively(folder);
        }
    }

    private static void report(Run run, String phase, double seconds, Reads before, Reads after) {
        run.print(
                "  %-5s %.2f s, %,d disk reads by the worker's count, %,d read calls by Linux's, %.0f MB from the device",
                phase,
                seconds,
                after.byWorker() - before.byWorker(),
                after.systemCalls() - before.systemCalls(),
                (after.bytesFromDevice() - before.bytesFromDevice()) / 1e6);
    }
}
