package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.master.core.model.JobSnapshot;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RecoveryTest extends DirectedTest {
    private void failOver() {
        JobSnapshot jobSnapshot = master.snapshot();
        master.kill();
        master = cluster.startMaster(1);
        master.adopt(jobSnapshot);
    }

    @Test
    void recoveryFreesWhatItDoesNotNeed() {
        start(2, 1);
        List<Output> outputs = write(6);
        halfWritten();
        failOver();
        clock.run(MINUTE);
        assertThat(partitionsOnWorkers()).isEqualTo(7);

        List<Output> needed = outputs.subList(0, 3);
        assertThat(master.recover(needed, MINUTE)).containsExactlyInAnyOrderElementsOf(needed);
        clock.run(SECOND);

        assertThat(partitionsOnWorkers()).isEqualTo(3);
        assertReadable(needed);
    }

    private int partitionsOnWorkers() {
        return workers.stream().mapToInt(worker -> worker.stats().partitions()).sum();
    }

    @ParameterizedTest
    @EnumSource(names = {"LOST_PROCESS", "LONG_FREEZE", "LONG_DISK_STALL"})
    void atItsTimeoutRecoveryAnswersWithWhatIsKnown(Fault fault) {
        start(2, 1);
        List<Output> outputs = write(6);
        List<Output> onHealthyWorker =
                outputs.stream().filter(workers.get(1)::has).toList();
        Runnable heal = fault.inject(cluster, workers.get(0));
        failOver();
        long start = clock.now();

        List<Output> found = master.recover(outputs, 10 * SECOND);

        assertThat(clock.now() - start).isBetween(10 * SECOND, 11 * SECOND);
        assertThat(found).hasSize(3).containsExactlyInAnyOrderElementsOf(onHealthyWorker);
        SimWorker late = workers.get(0);
        heal.run();
        if (late.isUp()) {
            clock.await("the late worker to be freed", MINUTE, late::holdsNoData);
        }
    }

    @Test
    void recoveryWaitsOutTheDnsCacheForAWorkerThatTheSnapshotLacks() {
        cluster.network.nameCacheMillis = 30 * SECOND;
        start(1, 1);
        List<Output> outputs = write(1);
        JobSnapshot snapshot = master.snapshot();
        SimWorker successor = cluster.addWorker();
        SimWorker leaver = workers.get(0);
        leaver.drain();
        clock.await("the drain to end", 2 * MINUTE, () -> !leaver.isUp());
        master.kill();
        successor.kill();
        // The snapshot's worker is back, empty, so only the address in the DNS cache is silent.
        leaver.start();
        leaver.cancelDrain();
        master = cluster.startMaster(1);
        master.adopt(snapshot);
        clock.after(5 * SECOND, successor::startAtNewAddress);

        assertThat(master.recover(outputs, 10 * SECOND)).hasSize(1);
    }

    @Test
    void recoveryAsksAgainWhenATwinWithoutDataHasAnsweredForAWorker() {
        start(1, 1);
        List<Output> outputs = write(1);
        SimWorker holder = workers.get(0);
        cluster.addTwinOf(holder, false);
        JobSnapshot snapshot = master.snapshot();
        // The previous master lives on, and gives the twin a new id while this one takes it for the holder.
        master = cluster.startMaster(1);
        master.process.cutFrom.add(holder.process());
        master.adopt(snapshot);
        clock.after(20 * SECOND, master.process.cutFrom::clear);
        holder.disks.get(0).extraLatencyMillis = 1_000;

        assertThat(master.recover(outputs, MINUTE)).hasSize(1);
    }

    @Test
    void recoveryDoesNotWaitForAPartitionThatNoWorkerHas() {
        start(2, 1);
        List<Output> outputs = write(2);
        master.release(outputs.get(0));
        clock.run(SECOND);
        failOver();
        long start = clock.now();

        assertThat(master.recover(outputs, MINUTE)).containsExactly(outputs.get(1));
        assertThat(clock.now() - start).isLessThan(SECOND);
    }

    @Test
    void aWorkerThatHasLeftTheListIsFoundThroughTheSnapshot() {
        start(2, 1);
        List<Output> outputs = write(4);
        cluster.network.unlist(workers.get(0).address());
        failOver();

        assertThat(master.recover(outputs, MINUTE)).hasSize(4);
        clock.run(cluster.leaseMillis + MINUTE);
        assertReadable(outputs);
    }

    @Test
    void workOfEveryEarlierMasterSurvivesFailoverAfterFailover() {
        start(2, 1);
        List<Output> outputs = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            outputs.addAll(write(2));
            workers.get(0).kill();
            workers.get(0).startAtNewAddress();
            failOver();
            assertThat(master.recover(outputs, MINUTE)).hasSameSizeAs(outputs);
        }

        assertReadable(outputs);
        outputs.forEach(master::release);
        clock.await("the releases", 5 * SECOND, () -> workers.stream().allMatch(SimWorker::holdsNoData));
    }
}
