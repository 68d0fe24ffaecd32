package io.dovetail.it;

import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;
import static io.dovetail.testing.internal.Stage.RELAY;
import static java.util.Comparator.comparingLong;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.dovetail.it.EmbeddedFlink.Run;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import io.dovetail.testing.internal.ShuffleFiles;
import io.dovetail.testing.internal.Stage;
import java.io.File;
import java.io.RandomAccessFile;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Worker processes fail under a Flink in this JVM. There are more consumers than slots, so some read after the fault.
 */
@Tag("faults")
class WorkerFaultsIT {
    /** A producer sends data before it is halfway, and a held consumer has more to read than it can buffer. */
    private static final Shape SHAPE = Shape.of(6, 4, 10_000).withRecordBytes(1000);

    private static final Map<String, String> ONE_REPLICA = Map.of();
    private static final Map<String, String> TWO_REPLICAS = Map.of("dovetail.replicas", "2");

    @TempDir
    static Path directory;

    private static ProcessCluster cluster;

    private EmbeddedFlink flink;
    private SelfCheckingJob job;
    private Run run;

    @BeforeAll
    static void startWorkers() {
        cluster = ProcessCluster.in(directory).workers(3).withoutFlink().start();
    }

    @AfterAll
    static void stopWorkers() {
        cluster.close();
    }

    @BeforeEach
    void replaceDeadWorkers() {
        for (WorkerProcess worker : cluster.workers()) {
            if (!worker.isAlive()) {
                ShuffleFiles.wipe(worker);
                worker.restart();
            }
        }
    }

    @AfterEach
    void stopFlink() {
        if (flink != null) {
            flink.close();
        }
    }

    @Test
    void aWorkerLostForGoodCostsAJobOfThreeStagesOneFailover() throws Exception {
        // With its inputs kept, a relay that runs again needs only the lost ones to be made again.
        prepare(SHAPE.withRelays(6), Map.of("jobmanager.partition.release-during-job-execution", "false"));
        job.hold(CONSUMER);
        submitAndHold(RELAY);
        WorkerProcess victim = fullest();
        int lostProducers = partitionsOn(victim);
        long bytesOfProducers = bytesOn(victim);
        job.release(RELAY);
        awaitHeld(CONSUMER);
        assertThat(lostProducers).isBetween(2, SHAPE.producers() - 1);
        assertThat(bytesOn(victim)).as("output of relays too").isGreaterThan(bytesOfProducers);

        victim.kill();
        finishFrom(CONSUMER);

        assertThat(run.failures()).isOne();
        assertThat(job.reruns(PRODUCER)).isEqualTo(lostProducers);
        // Flink restarts every consumer of a producer that runs again.
        assertThat(job.reruns(RELAY)).isEqualTo(6);
    }

    @Test
    void aFrozenWorkerCountsAsLostAndCatchesUpOnReleasesWhenItThaws() throws Exception {
        prepare(SHAPE, ONE_REPLICA);
        submitAndHold(CONSUMER);
        WorkerProcess victim = fullest();
        int lostProducers = partitionsOn(victim);

        victim.freeze();
        try {
            job.release(CONSUMER);
            run.awaitSuccess();
        } finally {
            victim.thaw();
        }

        assertRightAnswerAndEmptyWorkers();
        assertThat(run.failures()).isOne();
        assertThat(job.reruns(PRODUCER)).isEqualTo(lostProducers);
    }

    @Test
    void aWorkerRestartedOnItsDirectoryCostsNothing() throws Exception {
        prepare(SHAPE, Map.of("dovetail.worker-wait", "2 min"));
        submitAndHold(CONSUMER);
        WorkerProcess victim = fullest();

        victim.kill();
        job.release(CONSUMER);
        victim.restart();
        run.awaitSuccess();

        assertRightAnswerAndEmptyWorkers();
        assertNoTaskNoticed();
    }

    @Test
    void aWorkerThatIsDownAtTheStartCostsNothing() throws Exception {
        cluster.workers().get(0).kill();
        prepare(SHAPE, ONE_REPLICA);
        submitAndHold(CONSUMER);
        assertThat(ShuffleFiles.bytes(cluster.workers())).isGreaterThan(SHAPE.bytes() / 2);

        finishFrom(CONSUMER);

        assertNoTaskNoticed();
    }

    @Test
    void withTwoReplicasNoWriterNoticesAKilledWorker() throws Exception {
        prepare(SHAPE, TWO_REPLICAS);
        submitAndHold(PRODUCER);
        run.await("half-written partitions", () -> bytesOn(fullest()) > 1_000_000);

        fullest().kill();
        finishFrom(PRODUCER);

        assertNoTaskNoticed();
    }

    @Test
    void withTwoReplicasNoReaderNoticesAKilledWorker() throws Exception {
        prepare(SHAPE, TWO_REPLICAS);
        submitAndHold(CONSUMER);

        fullest().kill();
        finishFrom(CONSUMER);

        assertNoTaskNoticed();
    }

    @Test
    void withOneReplicaACorruptBlockRunsItsProducerAgain() throws Exception {
        prepare(SHAPE, ONE_REPLICA);
        submitAndHold(CONSUMER);
        File data = Collections.max(ShuffleFiles.of(List.of(fullest())), comparingLong(File::length));

        // The file's last block is for the last consumer, which has not started.
        try (RandomAccessFile file = new RandomAccessFile(data, "rw")) {
            file.seek(file.length() - 10);
            int valid = file.read();
            file.seek(file.length() - 10);
            file.write(valid ^ 1);
        }
        finishFrom(CONSUMER);

        assertThat(run.failures()).isOne();
        assertThat(job.reruns(PRODUCER)).isOne();
    }

    @Test
    void withNoWorkerFlinkStartsAndTheJobEndsAfterAFewAttemptsNamingTheAddresses() throws Exception {
        // A port that is bound but not listening refuses connections, and nobody else can take it.
        try (Socket first = new Socket();
                Socket second = new Socket()) {
            first.bind(new InetSocketAddress("127.0.0.1", 0));
            second.bind(new InetSocketAddress("127.0.0.1", 0));
            List<String> addresses = List.of("127.0.0.1:" + first.getLocalPort(), "127.0.0.1:" + second.getLocalPort());
            flink = new EmbeddedFlink(addresses, Map.of("dovetail.worker-wait", "1 s"));
            job = new SelfCheckingJob(directory, Shape.of(2, 2, 100));

            run = flink.submit(job);

            assertThatThrownBy(run::awaitSuccess)
                    .rootCause()
                    .hasMessageContainingAll("dovetail.workers", addresses.get(0) + " (", addresses.get(1) + " (");
            // Each of the two producers has three attempts, and the restart strategy would allow 20 failures.
            assertThat(job.attempts(PRODUCER)).isBetween(3, 8);
        }
    }

    private void prepare(Shape shape, Map<String, String> ownSettings) throws Exception {
        Map<String, String> settings = new HashMap<>(Map.of("dovetail.worker-wait", "5 s"));
        settings.putAll(ownSettings);
        flink = new EmbeddedFlink(
                cluster.workers().stream().map(WorkerProcess::address).toList(), settings);
        job = new SelfCheckingJob(directory, shape);
    }

    private void submitAndHold(Stage stage) throws Exception {
        job.hold(stage);
        run = flink.submit(job);
        awaitHeld(stage);
    }

    private void awaitHeld(Stage stage) throws Exception {
        run.await("every slot to hold a " + stage, () -> job.held(stage) >= EmbeddedFlink.SLOTS);
    }

    private void finishFrom(Stage held) throws Exception {
        job.release(held);
        run.awaitSuccess();
        assertRightAnswerAndEmptyWorkers();
    }

    private void assertRightAnswerAndEmptyWorkers() {
        job.verify();
        List<WorkerProcess> alive =
                cluster.workers().stream().filter(WorkerProcess::isAlive).toList();
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(ShuffleFiles.bytes(alive)).isZero());
    }

    private void assertNoTaskNoticed() throws Exception {
        assertThat(run.failures()).isZero();
        assertThat(job.reruns(PRODUCER)).isZero();
        assertThat(job.reruns(CONSUMER)).isZero();
    }

    /** Holds while the workers have one copy of the producers' output, which is of equal sizes, and nothing else. */
    private static int partitionsOn(WorkerProcess worker) {
        return Math.round((float) SHAPE.producers() * bytesOn(worker) / ShuffleFiles.bytes(cluster.workers()));
    }

    private static WorkerProcess fullest() {
        return Collections.max(cluster.workers(), comparingLong(WorkerFaultsIT::bytesOn));
    }

    private static long bytesOn(WorkerProcess worker) {
        return ShuffleFiles.bytes(List.of(worker));
    }
}
