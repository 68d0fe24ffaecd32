package io.dovetail.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.testing.Cable;
import io.dovetail.testing.Lan;
import io.dovetail.testing.ProcessCluster;
import io.netty.buffer.ByteBuf;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * One writer and one reader against a worker on another host, in turns with bare TCP on the same link. It prints the
 * speeds, and fails only on wrong data or a link that is not as slow as it was set to be.
 */
@Tag("network")
class LinkThroughputIT {
    private static final String HOST = "worker-0";
    private static final int BYTES = 256 << 20;
    private static final int ROUNDS = 3;

    /** Linux lets a connection have 4 MB unacknowledged unless it is tuned. */
    private record Link(int millis, int megabits, int tcpMegabytes) {
        Cable.Quality quality() {
            return new Cable.Quality(Duration.ofMillis(millis), 0, megabits);
        }
    }

    /** In MB/s. */
    private record Round(double plainWrite, double write, double plainRead, double read) {}

    private static final Link WARM_UP = new Link(0, 100_000, 4);
    private static final List<Link> LINKS =
            List.of(new Link(1, 2_500, 4), new Link(10, 2_500, 4), new Link(1, 10_000, 4), new Link(10, 10_000, 32));

    @Test
    void writesAndReadsOverLinksWithDelay(@TempDir Path directory) throws Exception {
        try (Lan lan = new Lan(directory, WARM_UP.quality());
                ProcessCluster cluster = lan.spread(ProcessCluster.in(directory))
                        .fullSpeed()
                        .withoutFlink()
                        .workers(1)
                        .workerFlags("--insecure")
                        .start()) {
            Process farEnd =
                    lan.start(HOST, Processes.java(List.of(), PlainPeer.class).command());
            try {
                assertThat(farEnd.inputReader(UTF_8).lines().anyMatch("listening"::equals))
                        .isTrue();
                Endpoint worker =
                        Endpoint.of(lan.address(HOST), cluster.workers().get(0).port());
                measure(WARM_UP, worker);
                for (Link link : LINKS) {
                    lan.cable(HOST).set(link.quality());
                    lan.setTcpBuffers(link.tcpMegabytes() << 20, 2 * link.tcpMegabytes() << 20);
                    List<Round> rounds = measure(link, worker);
                    report(link, "write", Samples.of(rounds, Round::write), Samples.of(rounds, Round::plainWrite));
                    report(link, "read", Samples.of(rounds, Round::read), Samples.of(rounds, Round::plainRead));
                }
            } finally {
                farEnd.destroyForcibly();
            }
        }
    }

    private static List<Round> measure(Link link, Endpoint worker) throws Exception {
        List<Round> rounds = new ArrayList<>();
        try (PlainPeer plain = PlainPeer.connect(worker.ip());
                ShuffleClient client = Exchange.newClient(1)) {
            assertThat(plain.exchange(0, 1) * 1000).isGreaterThanOrEqualTo(link.millis());
            for (int round = 0; round <= ROUNDS; round++) {
                rounds.add(round(plain, new Exchange(client, worker, 1, BYTES)));
            }
        }
        List<Round> warm = rounds.subList(1, rounds.size());
        assertThat(warm).allMatch(round -> round.plainWrite() * 8 <= link.megabits());
        return warm;
    }

    private static Round round(PlainPeer plain, Exchange exchange) throws Exception {
        List<ByteBuf> frames = exchange.encode(0);
        // The frames outlive their writer, since giving their memory back to the system is no part of writing them.
        frames.forEach(ByteBuf::retain);
        List<PartitionWriter> written = new ArrayList<>();
        double plainWrite = plain.exchange(BYTES, 1);
        double write = Tasks.run(1, 1, task -> written.add(exchange.write(exchange.spec(0, 0), frames)));
        frames.forEach(ByteBuf::release);
        double plainRead = plain.exchange(0, BYTES);
        double read = Tasks.run(1, 1, task -> exchange.read(0, 0, 1));
        written.forEach(PartitionWriter::abort);
        double megabytes = BYTES / 1e6;
        return new Round(megabytes / plainWrite, megabytes / write, megabytes / plainRead, megabytes / read);
    }

    private static void report(Link link, String direction, Samples ours, Samples plain) {
        System.out.printf(
                Locale.ROOT,
                "%2d ms, %5d Mbit/s, %2d MB for TCP: %-5s %4.0f MB/s, bare TCP %4.0f MB/s, ratio %s%n",
                link.millis(),
                link.megabits(),
                link.tcpMegabytes(),
                direction,
                ours.median(),
                plain.median(),
                ours.over(plain));
    }
}
