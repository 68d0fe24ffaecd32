package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import io.dovetail.master.core.model.JobSnapshot;
import java.util.List;
import org.junit.jupiter.api.Test;

/** When objects come and go. */
class BucketLifetimeTest extends DirectedTest {
    private final SimBucket bucket = cluster.addBucket();

    private List<Output> backUp(int workerCount, int replicas) {
        cluster.backsUp = true;
        start(workerCount, replicas);
        List<Output> outputs = write(4);
        clock.await("the backup", 10 * SECOND, () -> outputs.stream().allMatch(bucket::has));
        clock.run(3 * SECOND);
        return outputs;
    }

    private SimWorker replaceAllWorkers() {
        for (SimWorker worker : List.copyOf(workers)) {
            worker.kill();
            cluster.retire(worker);
        }
        return cluster.addWorker();
    }

    @Test
    void ofSeveralReplicasOneIsUploaded() {
        List<Output> outputs = backUp(3, 3);

        long stored = outputs.stream().mapToLong(DirectedTest::storedBytes).sum();
        assertThat(workers.stream()
                        .mapToLong(worker -> worker.objectStore().bytesUploaded())
                        .sum())
                .isBetween(stored, stored * 5 / 4);
    }

    @Test
    void aReaderDoesNotWaitForALostWorkerWhoseDataIsInTheBucket() {
        List<Output> outputs = backUp(2, 1);
        planned(outputs.get(0), 0).kill();
        long startedAt = clock.now();

        assertReadable(outputs);

        assertThat(clock.now() - startedAt).isLessThan(3 * SECOND);
    }

    @Test
    void onlyWhatWasNotUploadedIsLostWithAllWorkers() {
        List<Output> outputs = backUp(2, 1);
        bucket.refusesWrites = true;
        Output late = write(1).get(0);
        replaceAllWorkers();
        bucket.heal();

        assertLost(late);
        assertReadable(outputs);
        assertThat(master.lostPartitions).hasSize(1);
    }

    @Test
    void aWorkerThatNeverReadThemDeletesTheUploadsOfOneThatIsGone() {
        List<Output> outputs = backUp(1, 1);
        replaceAllWorkers();
        clock.run(20 * MINUTE);
        assertThat(outputs).allMatch(bucket::has);

        outputs.forEach(master::release);
        clock.await(
                "the uploads to go",
                10 * SECOND,
                () -> bucket.keys().stream().noneMatch(key -> key.startsWith("epochs/")));
        master.job.end();
        clock.await("the lease to go", 10 * SECOND, () -> bucket.keys().isEmpty());
    }

    @Test
    void aSweepDeletesAnEpochOnlyAfterAWholeLeaseWithAWorkerRunning() {
        List<Output> outputs = backUp(1, 1);
        master.kill();
        workers.get(0).kill();
        cluster.retire(workers.get(0));
        clock.run(60 * MINUTE);

        cluster.addWorker();
        clock.run(cluster.leaseMillis);
        assertThat(outputs).allMatch(bucket::has);
        clock.await("the sweep", 4 * MINUTE, () -> bucket.keys().isEmpty());
    }

    @Test
    void aFencedMasterCannotDeleteThroughAWorkerThatHasNotHeardOfItsSuccessor() {
        List<Output> outputs = backUp(1, 1);
        SimMaster old = master;
        List<Output> asOldOneKnows = outputs.stream()
                .map(output -> new Output(clock, output.placed, Output.Shape.EMPTY))
                .toList();
        JobSnapshot snapshot = old.snapshot();
        old.process.isCutOff = true;
        master = cluster.startMaster(1);
        master.adopt(snapshot);
        assertThat(master.recover(outputs, 30 * SECOND)).hasSize(4);
        clock.run(5 * SECOND);

        master.process.isCutOff = true;
        SimWorker fresh = replaceAllWorkers();
        old.process.isCutOff = false;
        clock.await("the old master to use the new worker", MINUTE, () -> fresh.knowsUploadOf(outputs.get(0)));
        asOldOneKnows.forEach(old::release);
        clock.run(10 * SECOND);
        old.job.end();
        clock.run(10 * SECOND);
        old.kill();

        master.process.isCutOff = false;
        assertReadable(outputs);
    }

    @Test
    void aLostObjectIsALostPartition() {
        List<Output> outputs = backUp(1, 1);
        replaceAllWorkers();
        List.copyOf(Sets.filter(bucket.keys(), key -> key.contains("/data/"))).forEach(bucket::lose);

        assertLost(outputs.get(0));
        assertThat(master.lostPartitions.get(0).cause()).contains(SimBucket.URL);
    }

    @Test
    void aLostMarkerIsALostPartition() {
        List<Output> outputs = backUp(1, 1);
        replaceAllWorkers();
        List.copyOf(Sets.filter(bucket.keys(), key -> key.contains("/commit/"))).forEach(bucket::lose);

        assertLost(outputs.get(0));
    }

    /** Has a second worker find the upload damaged, while the first still has the partition on its disk. */
    private Output dropOnAnotherWorker() {
        cluster.backsUp = true;
        start(2, 1);
        Output output = write(1).get(0);
        clock.await("the backup", 10 * SECOND, () -> bucket.has(output));
        List.copyOf(Sets.filter(bucket.keys(), key -> key.contains("/data/"))).forEach(bucket::lose);
        bucket.refusesDeletes = true;
        taskManager.cutFrom.add(planned(output, 0).process());
        ReadingTask reader = startReading(List.of(output));
        clock.await("the drop", MINUTE, () -> workers.stream().anyMatch(worker -> worker.damagedPartitions() > 0));
        taskManager.cutFrom.clear();
        reader.awaitSuccess();
        clock.run(5 * SECOND);
        bucket.heal();
        clock.run(20 * SECOND);
        return output;
    }

    @Test
    void anUploadThatAnotherWorkerDropsIsMadeAgainAlthoughItsDeletionIsLate() {
        Output output = dropOnAnotherWorker();

        replaceAllWorkers();

        assertReadable(List.of(output));
    }

    @Test
    void anOldDropDoesNotCostTheNewUploadWhenItsWorkerIsDrained() {
        Output output = dropOnAnotherWorker();
        SimWorker uploader = planned(output, 0);

        uploader.drain();
        clock.await("the drain to end", MINUTE, () -> !uploader.isUp());
        clock.run(MINUTE);

        assertReadable(List.of(output));
        assertThat(master.losses).isEmpty();
    }

    @Test
    void readersSoonLeaveAWorkerThatCannotStoreItsDownloads() {
        cluster.diskLimitBytes = 512 * 1024;
        start(2, 1);
        Output output = write(Output.Shape.HUGE);
        clock.run(3 * SECOND);
        planned(output, 0).disks.forEach(disk -> disk.failsWrites = true);
        long startedAt = clock.now();

        assertReadable(List.of(output));

        assertThat(clock.now() - startedAt).isLessThan(20 * SECOND);
    }

    @Test
    void aRecoveryFindsWhatALateWorkerHasJustMovedToTheBucket() {
        cluster.diskLimitBytes = 512 * 1024;
        start(3, 1);
        WritingTask task = startWriting(Output.Shape.HUGE);
        task.holdAfter(50);
        task.awaitHold();
        SimWorker late = planned(task.output, 0);
        JobSnapshot snapshot = master.snapshot();
        master.kill();
        master = cluster.startMaster(1);
        master.process.cutFrom.add(late.process());
        master.adopt(snapshot);
        clock.after(100, task::resume);
        clock.after(1_500, master.process.cutFrom::clear);

        assertThat(master.recover(List.of(task.output), 30 * SECOND)).hasSize(1);
    }

    @Test
    void theBucketIsListedBeforeAPartitionCountsAsLost() {
        cluster.backsUp = true;
        start(2, 1);
        write(4);
        Output output = write(Output.Shape.SMALL);
        SimWorker uploader = planned(output, 0);
        master.process.cutFrom.add(uploader.process());
        clock.await("the backup", 10 * SECOND, () -> bucket.has(output));
        uploader.kill();
        cluster.retire(uploader);
        clock.after(25 * SECOND, bucket.delayMarkers());
        bucket.extraLatencyMillis = 1_000;

        assertReadable(List.of(output));
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aReleaseDeletesTheUploadsOfAWorkerThatNeverReportedThem() {
        cluster.diskLimitBytes = 512 * 1024;
        start(2, 2);
        SimWorker gone = workers.get(1);
        WritingTask task = startWriting(Output.Shape.HUGE);
        clock.await("an upload", MINUTE, () -> gone.objectStore().bytesUploaded() > cluster.diskLimitBytes);
        gone.kill();
        cluster.retire(gone);
        task.awaitSuccess();
        clock.run(20 * SECOND);

        master.release(task.output);

        clock.await("the uploads to go", 10 * SECOND, () -> !bucket.hasMarkers());
    }

    @Test
    void aReleaseDeletesTheUploadsOfAWorkerThatTheMasterNeverReached() {
        cluster.backsUp = true;
        cluster.diskLimitBytes = 512 * 1024;
        cluster.addWorker();
        SimWorker unreached = cluster.addWorker();
        master = cluster.startMaster(1);
        master.process.cutFrom.add(unreached.process());
        workers.get(0).disks.get(0).failsWrites = true;
        WritingTask task = startWriting(Output.Shape.HUGE);
        clock.await("an upload", MINUTE, () -> unreached.objectStore().bytesUploaded() > cluster.diskLimitBytes);
        task.cancel();
        unreached.kill();
        workers.get(0).disks.get(0).heal();
        clock.run(10 * SECOND);
        Output other = write(1).get(0);
        clock.run(20 * SECOND);

        List.of(task.output, other).forEach(master::release);

        clock.await("the uploads to go", 10 * SECOND, () -> !bucket.hasMarkers());
    }

    @Test
    void aDrainedWorkerDownloadsNothingUntilItIsBackInService() {
        List<Output> outputs = backUp(1, 1);
        Output late = place(Output.Shape.SMALL);
        SimWorker worker = workers.get(0);
        worker.drain();
        clock.await("the drain to end", MINUTE, () -> !worker.isUp());
        worker.start();
        // The refused write makes the job known to the worker again.
        cluster.startWriting(late, 1);
        ReadingTask reader = startReading(outputs);

        clock.run(15 * SECOND);
        assertThat(reader.hasEnded()).isFalse();
        assertThat(worker.holdsNoData()).isTrue();

        worker.cancelDrain();
        reader.awaitSuccess();
    }

    @Test
    void whatIsInTheBucketIsLostIfTheNewWorkersHaveNone() {
        List<Output> outputs = backUp(1, 1);
        cluster.bucket = null;
        replaceAllWorkers();

        assertLost(outputs.get(0));
    }

    @Test
    void aDamagedFileIsServedFromItsBackup() {
        List<Output> outputs = backUp(1, 1);
        workers.get(0).files(".data").forEach(file -> SimDisk.flipBit(file, 30, 0));

        assertReadable(outputs);
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aQuotaCountsWhatHasMovedToTheBucket() {
        cluster.diskLimitBytes = 512 * 1024;
        start(1, 1);
        workers.get(0).jobQuotaBytes = 2 << 20;
        restart(workers.get(0));
        Output first = write(Output.Shape.HUGE);

        assertThat(startWriting(Output.Shape.HUGE).awaitFailure()).hasMessageContaining("quota.job");

        master.release(first);
        clock.run(3 * SECOND);
        write(Output.Shape.HUGE);
    }

    @Test
    void anOpenWriteWhoseBeginningIsInTheBucketMovesOffADrainingWorker() {
        cluster.diskLimitBytes = 512 * 1024;
        start(2, 1);
        WritingTask task = startWriting(Output.Shape.HUGE);
        task.holdAfter(50);
        task.awaitHold();
        SimWorker leaver = planned(task.output, 0);
        assertThat(bucket.hasMarkers()).isTrue();

        leaver.drain();
        clock.await("the drain to end", MINUTE, () -> !leaver.isUp());

        task.awaitSuccess();
        assertReadable(List.of(task.output));
    }
}
