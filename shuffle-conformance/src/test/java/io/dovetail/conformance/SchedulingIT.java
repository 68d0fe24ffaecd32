package io.dovetail.conformance;

import static io.dovetail.conformance.Job.DECIDED;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.api.common.operators.SlotSharingGroup;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the schedulers and the web UI learn from the shuffle, with Flink's own shuffle as the control. */
class SchedulingIT {
    private static final Load LOAD = new Load(3, 5000, 200);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail();

    @RegisterExtension
    static final Cluster CONTROL = Cluster.withFlinksOwnShuffle();

    private static volatile CountDownLatch reading;
    private static volatile CountDownLatch resume;

    @BeforeEach
    void resetLatches() {
        reading = new CountDownLatch(1);
        resume = new CountDownLatch(1);
    }

    @Test
    void decidedParallelismReadsSubpartitionRanges() throws Exception {
        Outcome outcome = run(CLUSTER, "AdaptiveBatch", Exchange.REBALANCE, DECIDED);

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        assertThat(outcome.reportedSizes().values()).allMatch(subpartitions -> subpartitions.size() == 16);
        assertThat(outcome.tasks("reader")).hasSizeBetween(3, 4);
        outcome.assertWorkersTook(LOAD.bytes());
    }

    @Test
    void watermarksHoldOverSubpartitionRanges() throws Exception {
        Outcome outcome = run(CLUSTER, "AdaptiveBatch", Exchange.CUSTOM, DECIDED);

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        assertThat(outcome.reports("reader")).hasSizeBetween(2, 8).allSatisfy(report -> {
            assertThat(report.late()).isZero();
            assertThat(report.watermarks()).isSorted().endsWith(LOAD.itemsEach() - 1L);
        });
        outcome.assertWorkersTook(LOAD.bytes());
    }

    /** No keyed consumer: it stops at the last end of data, so how many 4-byte closing events it counts is a race. */
    @ParameterizedTest
    @CsvSource({
        "AdaptiveBatch, CUSTOM, -1",
        "AdaptiveBatch, CUSTOM, 4",
        "AdaptiveBatch, BROADCAST, 2",
        "Default, CUSTOM, 4",
        "Default, BROADCAST, 2"
    })
    void sizesAndCountersEqualThoseOfFlinksOwnShuffle(String scheduler, Exchange exchange, int consumers)
            throws Exception {
        Outcome expected = run(CONTROL, scheduler, exchange, consumers);
        Outcome actual = run(CLUSTER, scheduler, exchange, consumers);

        expected.assertWorkersTookNothing();
        actual.assertWorkersTook(LOAD.bytes());
        assertThat(actual.tallies("reader")).isEqualTo(expected.tallies("reader"));
        assertThat(actual.reportedSizes()).hasSize(LOAD.producers()).isEqualTo(expected.reportedSizes());
        assertThat(sent(actual)).as("bytes and records sent").isEqualTo(sent(expected));
        assertThat(received(actual)).as("bytes and records received").isEqualTo(received(expected));
    }

    @ParameterizedTest
    @ValueSource(strings = {"AdaptiveBatch", "Default"})
    void fineGrainedSlotsReserveNetworkMemory(String scheduler) throws Exception {
        Job job = CLUSTER.job(Map.of(
                "execution.runtime-mode", "BATCH",
                "jobmanager.scheduler", scheduler,
                "fine-grained.shuffle-mode.all-blocking", "true"));
        var items = job.produce("writer", LOAD);
        items.slotSharingGroup(slots("writers"));
        items.getTransformation().getInputs().forEach(source -> source.setSlotSharingGroup(slots("writers")));
        job.consume("reader", items.rebalance(), 2, (task, done) -> pause()).slotSharingGroup(slots("readers"));
        // A slot that an earlier job has yet to give back would count as reserved.
        await().until(() -> reservedNetworkBytes() == 0);
        job.start();
        assertThat(reading.await(60, SECONDS)).isTrue();
        assertThat(reservedNetworkBytes()).isPositive();
        resume.countDown();
        Outcome outcome = job.finish();

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        outcome.assertWorkersTook(LOAD.bytes());
    }

    @Test
    void finishedProducersClaimNothingOnTheirTaskManagers() throws Exception {
        assertThat(releasableWhileReading(CONTROL)).contains(false);
        resetLatches();
        assertThat(releasableWhileReading(CLUSTER)).containsExactly(true, true);
    }

    private static List<Boolean> releasableWhileReading(Cluster cluster) throws Exception {
        Job job = cluster.batchJob();
        job.consume("reader", job.produce("writer", LOAD).rebalance(), 1, (task, done) -> pause());
        job.start();
        assertThat(reading.await(60, SECONDS)).isTrue();
        List<Boolean> answers = cluster.taskManagersCanBeReleased();
        resume.countDown();
        assertThat(job.finish().tally("reader")).isEqualTo(LOAD.tally());
        return answers;
    }

    private static void pause() throws InterruptedException {
        reading.countDown();
        resume.await();
    }

    private static SlotSharingGroup slots(String name) {
        return SlotSharingGroup.newBuilder(name)
                .setCpuCores(0.25)
                .setTaskHeapMemoryMB(16)
                .build();
    }

    private static long reservedNetworkBytes() throws Exception {
        var resources = CLUSTER.flink().getResourceOverview().get();
        return resources
                .getTotalResource()
                .subtract(resources.getFreeResource())
                .getNetworkMemory()
                .getBytes();
    }

    private static List<List<Long>> sent(Outcome outcome) {
        return outcome.counters("writer").stream()
                .map(c -> List.of(c.getNumBytesOut(), c.getNumRecordsOut()))
                .toList();
    }

    private static List<List<Long>> received(Outcome outcome) {
        return outcome.counters("reader").stream()
                .map(c -> List.of(c.getNumBytesIn(), c.getNumRecordsIn()))
                .toList();
    }

    private static Outcome run(Cluster cluster, String scheduler, Exchange exchange, int consumers) throws Exception {
        Job job = cluster.job(Map.of("execution.runtime-mode", "BATCH", "jobmanager.scheduler", scheduler));
        job.consume("reader", exchange.of(job.produce("writer", LOAD)), consumers);
        return job.run();
    }
}
