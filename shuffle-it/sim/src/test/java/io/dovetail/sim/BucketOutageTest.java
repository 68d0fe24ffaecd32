package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.client.PartitionLostException;
import io.dovetail.api.history.ObjectStoreInfo;
import io.dovetail.master.core.model.JobSnapshot;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a bucket that is slow or away costs. */
class BucketOutageTest extends DirectedTest {
    private static final long LIMIT = 1 << 20;

    private final SimBucket bucket = cluster.addBucket();

    private void startWithLimit() {
        cluster.diskLimitBytes = LIMIT;
        start(1, 1);
    }

    @Test
    void withoutABucketTheLimitIsAFullDisk() {
        cluster.bucket = null;
        startWithLimit();
        List<Output> outputs = List.of(write(Output.Shape.LARGE));

        assertThat(startWriting(Output.Shape.HUGE).awaitFailure()).hasMessageContaining("(1 MB) is full");

        assertReadable(outputs);
        assertThat(workers.get(0).disks.get(0).usedBytes()).isLessThan(LIMIT);
    }

    @Test
    void aJobThatFitsSendsNoRequests() {
        start(2, 1);
        clock.run(5 * SECOND);
        bucket.requests.clear();

        List<Output> outputs = write(4);
        assertReadable(outputs);
        clock.run(MINUTE);
        outputs.forEach(master::release);
        master.job.end();
        clock.run(MINUTE);

        assertThat(bucket.requests).isEmpty();
    }

    @Test
    void aJobThatNearlyFillsTheDiskDoesNotNoticeAnOutage() {
        cluster.backsUp = true;
        startWithLimit();
        bucket.hangs = true;
        long startedAt = clock.now();

        List<Output> outputs = List.of(write(Output.Shape.LARGE), write(Output.Shape.LARGE));
        assertReadable(outputs);

        assertThat(workers.get(0).stats().storedBytes()).isGreaterThan(LIMIT / 2);
        assertThat(clock.now() - startedAt).isLessThan(2 * SECOND);
    }

    @Test
    void aRecoveryFindsACopyThatArrivesWhileTheBucketHangs() {
        start(2, 1);
        List<Output> outputs = write(1);
        SimWorker leaver = planned(outputs.get(0), 0);
        JobSnapshot snapshot = master.snapshot();
        master.kill();
        bucket.hangs = true;
        master = cluster.startMaster(1);
        master.process.cutFrom.add(leaver.process());
        master.adopt(snapshot);
        clock.after(5 * SECOND, leaver::drain);

        assertThat(master.recover(outputs, 30 * SECOND)).hasSize(1);
        bucket.heal();
    }

    @Test
    void aSmallJobPassesALargeOneThatWaitsForTheBucket() {
        startWithLimit();
        bucket.isAway = true;
        WritingTask large = startWriting(Output.Shape.HUGE);
        clock.run(20 * SECOND);

        master = cluster.startMaster(1);
        long startedAt = clock.now();
        assertReadable(List.of(write(Output.Shape.SMALL)));

        assertThat(clock.now() - startedAt).isLessThan(2 * SECOND);
        assertThat(large.hasEnded()).isFalse();
        bucket.heal();
        large.awaitSuccess();
        assertReadable(List.of(large.output));
    }

    @Test
    void aSlowBucketSlowsAWriterAndDoesNotFailIt() {
        startWithLimit();
        bucket.extraLatencyMillis = 120_000;

        WritingTask task = startWriting(Output.Shape.HUGE);
        clock.run(10 * SECOND);
        bucket.extraLatencyMillis = 40_000;
        task.awaitSuccess();

        assertThat(task.endedAt()).isGreaterThan(4 * MINUTE);
        bucket.heal();
        assertReadable(List.of(task.output));
    }

    @ParameterizedTest
    @EnumSource(names = {"LONG_BUCKET_OUTAGE", "HANGING_BUCKET", "READ_ONLY_BUCKET", "NO_LARGE_WRITES"})
    void aWriterThatNeedsTheBucketFailsWithItsName(BucketFault fault) {
        startWithLimit();
        fault.inject(cluster);

        WritingTask task = startWriting(Output.Shape.HUGE);

        assertThat(task.awaitFailure()).hasMessageContaining("cannot write to " + SimBucket.URL);
        assertThat(task.endedAt()).isBetween(2 * MINUTE, 4 * MINUTE);
    }

    @ParameterizedTest
    @EnumSource(names = {"LONG_BUCKET_OUTAGE", "HANGING_BUCKET"})
    void aReaderFailsWithTheBucketsNameAndNothingIsLost(BucketFault fault) {
        startWithLimit();
        List<Output> outputs = List.of(write(Output.Shape.HUGE));
        clock.run(3 * SECOND);
        fault.inject(cluster);

        assertThat(startReading(outputs).awaitFailure())
                .isNotInstanceOf(PartitionLostException.class)
                .hasMessageContaining(SimBucket.URL);

        // Longer than the lease, which nobody can rewrite in the bucket meanwhile.
        cluster.addWorker();
        clock.run(20 * MINUTE);
        bucket.heal();
        clock.run(5 * MINUTE);
        assertReadable(outputs);
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aDrainWaitsForTheBucketAndSaysSo() {
        start(1, 1);
        List<Output> outputs = write(2);
        SimWorker last = workers.get(0);
        bucket.isAway = true;

        last.drain();
        clock.run(MINUTE);
        assertThat(last.progress().left().blockedReason()).contains("cannot write to " + SimBucket.URL);

        bucket.heal();
        clock.await("the drain to end", MINUTE, () -> !last.isUp());
        cluster.addWorker();
        assertReadable(outputs);
    }

    @Test
    void theBackupShowsItsLagAndCatchesUp() {
        cluster.backsUp = true;
        start(1, 1);
        bucket.isAway = true;
        Output output = write(Output.Shape.LARGE);
        clock.run(MINUTE);

        ObjectStoreInfo behind = workers.get(0).objectStore();
        assertThat(behind.backupLagBytes()).isEqualTo(storedBytes(output));
        assertThat(behind.backupLagMillis()).isBetween(55 * SECOND, MINUTE);

        bucket.heal();
        clock.run(10 * SECOND);
        assertThat(bucket.has(output)).isTrue();
        assertThat(workers.get(0).objectStore().backupLagBytes()).isZero();
    }
}
