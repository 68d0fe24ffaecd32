package io.dovetail.benchmark;

import com.google.common.base.Preconditions;
import com.google.common.io.MoreFiles;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.api.tls.PemFile;
import io.dovetail.it.poll.Poll;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SelfSigned;
import io.netty.buffer.ByteBuf;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.ToDoubleFunction;

/**
 * Two clients write and read one worker, in turns with plain copies of the same frames and with a worker that uses
 * TLS. All of it stays in memory.
 */
final class Throughput {
    private static final int STREAMS = 2;
    private static final int STREAM_BYTES = 512 << 20;
    private static final String HOST = "127.0.0.1";

    /** A round is only a thousand frames, so the compilers take a core during the first dozen or more. */
    private static final int WARM_UPS = 20;

    /** In GB/s. */
    private record Speed(double write, double read) {}

    private record Round(Speed plainCopy, Speed worker, Speed tls) {}

    /** What each stream sends. The frames outlive their writers, since freeing a gigabyte is no part of writing it. */
    private record Payload(List<Exchange> exchanges, List<List<ByteBuf>> frames) implements AutoCloseable {
        static Payload of(Run run, WorkerProcess worker, List<ShuffleClient> clients) throws Exception {
            Payload load = new Payload(new ArrayList<>(), new ArrayList<>());
            for (ShuffleClient client : clients) {
                Exchange exchange = new Exchange(client, worker.port(), 1, run.scaled(STREAM_BYTES));
                load.exchanges.add(exchange);
                load.frames.add(exchange.encode(0));
            }
            return load;
        }

        Speed speed(double writeSeconds, double readSeconds) {
            double gigabytes = frames.stream()
                            .flatMap(List::stream)
                            .mapToLong(ByteBuf::readableBytes)
                            .sum()
                    / 1e9;
            return new Speed(gigabytes / writeSeconds, gigabytes / readSeconds);
        }

        @Override
        public void close() {
            frames.forEach(stream -> stream.forEach(ByteBuf::release));
        }
    }

    private Throughput() {}

    static void measure(Run run) throws Exception {
        Preconditions.checkArgument(run.scale() <= 2, "throughput holds its data in memory, so --scale is 2 at most");
        SelfSigned files = SelfSigned.create(run.newFolder(), HOST);
        ClientTls tls = ClientTls.trusting(new PemFile("the CA", files.cert()));
        List<Round> rounds = new ArrayList<>();
        try (ProcessCluster cluster = run.startWorker();
                ShuffleClient first = Exchange.newClient(1);
                ShuffleClient second = Exchange.newClient(1);
                ShuffleClient firstWithTls = Exchange.newClient(1, tls);
                ShuffleClient secondWithTls = Exchange.newClient(1, tls)) {
            WorkerProcess worker = cluster.workers().get(0);
            WorkerProcess workerWithTls = cluster.addWorker(files.workerFlags());
            for (int round = 0; round < WARM_UPS + run.rounds(); round++) {
                Speed plainCopy;
                Speed withoutTls;
                try (Payload load = Payload.of(run, worker, List.of(first, second))) {
                    plainCopy = copy(load, run.newFolder());
                    withoutTls = exchange(load, worker);
                }
                try (Payload load = Payload.of(run, workerWithTls, List.of(firstWithTls, secondWithTls))) {
                    rounds.add(new Round(plainCopy, withoutTls, exchange(load, workerWithTls)));
                }
            }
        }
        List<Round> measured = rounds.subList(WARM_UPS, rounds.size());
        report(run, "write", measured, Speed::write);
        report(run, "read", measured, Speed::read);
    }

    private static Speed copy(Payload load, Path folder) throws Exception {
        Speed speed = load.speed(PlainCopy.write(load.frames, folder), PlainCopy.read(STREAMS, folder));
        MoreFiles.deleteRecursively(folder);
        return speed;
    }

    private static Speed exchange(Payload load, WorkerProcess worker) throws Exception {
        List<Exchange> exchanges = load.exchanges;
        load.frames.forEach(stream -> stream.forEach(ByteBuf::retain));
        Queue<PartitionWriter> written = new ConcurrentLinkedQueue<>();
        double write = Tasks.run(
                STREAMS,
                STREAMS,
                i -> written.add(exchanges.get(i).write(exchanges.get(i).spec(0, 0), load.frames.get(i))));
        double read = Tasks.run(STREAMS, STREAMS, i -> exchanges.get(i).read(0, 0, 1));
        long stored = worker.bytesOnDisk();
        written.forEach(PartitionWriter::abort);
        Poll.until(
                () -> worker.bytesOnDisk() <= Math.max(stored / 100, 16 << 20),
                Duration.ofMinutes(1),
                () -> "the worker to delete");
        return load.speed(write, read);
    }

    private static void report(Run run, String direction, List<Round> rounds, ToDoubleFunction<Speed> figure) {
        Samples plain = Samples.of(rounds, round -> figure.applyAsDouble(round.plainCopy));
        Samples ours = Samples.of(rounds, round -> figure.applyAsDouble(round.worker));
        Samples tls = Samples.of(rounds, round -> figure.applyAsDouble(round.tls));
        run.print("  %-5s worker %s GB/s, plain copy %s GB/s, ratio %s", direction, ours, plain, ours.over(plain));
        run.print("  %-5s with TLS %s GB/s, ratio to the worker without %s", direction, tls, tls.over(ours));
    }
}
