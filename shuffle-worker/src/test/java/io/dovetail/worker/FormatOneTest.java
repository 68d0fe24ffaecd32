package io.dovetail.worker;

import static io.dovetail.worker.TestKeys.ADMIN;
import static io.dovetail.worker.TestKeys.ADS;
import static io.dovetail.worker.TestKeys.ETL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.dovetail.api.block.Block;
import io.dovetail.api.history.JobState;
import io.dovetail.api.wire.ClusterMessages.Cursor;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ClusterMessages.PollResponse;
import io.dovetail.api.wire.DrainMessages.ListReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.TestClient.Piece;
import io.dovetail.worker.history.Jobs;
import io.dovetail.worker.membership.PeerRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The sample has every kind of file that the first release writes, and every later one must read it. */
class FormatOneTest {
    private static final long EPOCH = 0x5a5519;

    @TempDir
    Path temporary;

    @Test
    void aDataDirectoryOpensWithItsOwnerLeaseJobsAndDrain() throws Exception {
        Path directory = copyOfSample();
        // The worker would connect to whatever listens at the sample's peer addresses now.
        Files.delete(directory.resolve("peers"));

        try (Worker worker = Worker.start(TestKeys.workerIn(directory, ETL, ADS, ADMIN)
                        .with(c -> c.jobStoreExpiration = Duration.ofDays(20_000)));
                TestClient owner = TestKeys.clientFor(EPOCH, ETL);
                TestClient other = TestKeys.clientFor(EPOCH, ADS)) {
            int port = worker.port();
            ListReplicas request = new ListReplicas(List.of(EPOCH));
            assertThat(other.call(port, request, ReplicaList.class).replicas()).isEmpty();
            assertThat(owner.read(port, 1, 2, 0, 1))
                    .containsExactly(TestClient.slice(samplePieces(0), 1, 2), TestClient.slice(samplePieces(1), 1, 2));
            ReplicaList answer = owner.call(port, request, ReplicaList.class);
            assertThat(answer.state()).isEqualTo(WorkerState.DRAINING);
            assertThat(answer.replicas())
                    .map(epochReplicas -> epochReplicas.lease())
                    .map(leaseState ->
                            List.of(leaseState.fencingToken(), leaseState.leaseMillis(), (long) leaseState.replicas()))
                    .containsExactly(List.of(3L, 3_600_000L, 2L));

            assertThat(owner.call(port, new Poll(Cursor.START, true), PollResponse.class)
                            .jobs())
                    .extracting(
                            job -> job.summary().state(), job -> job.summary().name())
                    .containsExactlyInAnyOrder(tuple(JobState.FAILED, Jobs.NAME), tuple(JobState.RUNNING, Jobs.NAME));
            assertThat(owner.call(port, new GetJob(EPOCH, Optional.empty()), JobResponse.class)
                            .job())
                    .hasValueSatisfying(
                            job -> assertThat(job.snapshots().history()).hasSize(3));
            assertThat(other.call(port, new Poll(Cursor.START, true), PollResponse.class)
                            .jobs())
                    .isEmpty();
        }
    }

    @Test
    void thePeersFileOpens() throws Exception {
        PeerRegistry peers = new PeerRegistry(copyOfSample().resolve("peers"), Runnable::run, InstantSource.system());

        assertThat(peers.all()).extracting(worker -> worker.endpoint().ip()).containsExactly("127.0.0.1");
    }

    private Path copyOfSample() throws Exception {
        Path sample = Path.of(getClass().getResource("/folder-format-1").toURI());
        Path directory = temporary.resolve("worker");
        try (Stream<Path> files = Files.walk(sample)) {
            for (Path file : files.toList()) {
                Files.copy(file, directory.resolve(sample.relativize(file).toString()));
            }
        }
        return directory;
    }

    /** Returns blocks that span two index pages, and include a broadcast and a compressed block. */
    static List<Piece> samplePieces(int partition) {
        List<Piece> pieces = new ArrayList<>(TestClient.randomPieces(partition, 3, partition == 0 ? 350 : 1, 2));
        pieces.add(new Piece(Block.BROADCAST, "to all ".repeat(500).getBytes(UTF_8)));
        return pieces;
    }
}
