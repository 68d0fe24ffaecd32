package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.master.core.model.JobSnapshot;
import io.dovetail.master.core.model.PartitionLocation;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class LeaseTest extends DirectedTest {
    @Test
    void dataOutlivesAJobManagerOutageOfNearlyTheLease() {
        start(2, 1);
        List<Output> outputs = write(4);
        JobSnapshot jobSnapshot = master.snapshot();

        master.kill();
        clock.run(cluster.leaseMillis - 10 * SECOND);
        master = cluster.startMaster(1);
        master.adopt(jobSnapshot);

        assertThat(master.recover(outputs, MINUTE)).hasSize(4);
        clock.run(2 * cluster.leaseMillis);
        assertReadable(outputs);
    }

    @ParameterizedTest
    @EnumSource(names = {"LATE_RESTART", "LONG_FREEZE"})
    void aWorkersOwnDowntimeDoesNotCountAgainstTheLease(Fault fault) {
        start(1, 1);
        List<Output> outputs = write(2);
        master.kill();

        Runnable heal = fault.inject(cluster, workers.get(0));
        clock.run(3 * cluster.leaseMillis);
        heal.run();
        clock.run(cluster.leaseMillis / 2);

        assertReadable(outputs);
    }

    @ParameterizedTest(name = "unregistered first: {0}")
    @ValueSource(booleans = {false, true})
    void anAbandonedJobsDataGoesWhenItsLeaseEnds(boolean unregistered) {
        start(2, 2);
        write(2);

        if (unregistered) {
            master.job.end();
        } else {
            master.kill();
        }

        clock.run(cluster.leaseMillis - 5 * SECOND);
        assertThat(workers).allMatch(worker -> worker.stats().partitions() == 2);
        clock.run(10 * SECOND);
        assertThat(workers).allMatch(worker -> worker.leftover().isEmpty());
    }

    /** Workers never get a job's id, so here the jobs share all that workers do get: numbers, results and names. */
    @Test
    void twoClustersWithTheSameJobNeverTouchEachOthersData() {
        start(1, 1);
        SimMaster other = cluster.startMaster(1);
        Output ours = write(Output.Shape.SMALL);
        PartitionLocation twin = clock.await("a placement", MINUTE, other.job.place(ours, ours.placed::name, 4));
        Output theirs = new Output(clock, twin, Output.Shape.SMALL);
        cluster.startWriting(theirs, 1).awaitSuccess();
        assertThat(theirs.number()).isEqualTo(ours.number());
        assertReadable(List.of(ours, theirs));

        JobSnapshot jobSnapshot = master.snapshot();
        master.kill();
        master = cluster.startMaster(1);
        master.adopt(jobSnapshot);
        assertThat(master.recover(List.of(ours), MINUTE)).containsExactly(ours);
        master.release(ours);
        master.job.end();
        clock.run(cluster.leaseMillis + MINUTE);

        assertThat(cluster.holders(ours)).isEmpty();
        assertReadable(List.of(theirs));
    }

    @ParameterizedTest(name = "after a restart of the worker: {0}")
    @ValueSource(booleans = {false, true})
    void aFencedMasterCannotDeleteWhatItsSuccessorAdopted(boolean restart) {
        start(1, 1);
        Output output = write(1).get(0);
        Output asFencedMasterKnows = new Output(clock, output.placed, Output.Shape.EMPTY);
        SimMaster fenced = master;
        JobSnapshot jobSnapshot = fenced.snapshot();
        fenced.process.freeze();
        master = cluster.startMaster(1);
        master.adopt(jobSnapshot);
        master.recover(List.of(output), MINUTE);
        clock.run(SECOND);

        master.process.freeze();
        if (restart) {
            workers.get(0).kill();
            workers.get(0).start();
        }
        fenced.release(asFencedMasterKnows);
        fenced.process.thaw();
        clock.run(MINUTE);

        assertReadable(List.of(output));
        assertThat(fenced.losses).isEmpty();
    }

    @Test
    void aReaderDoesNotTakeAFencedMastersReleaseForALoss() {
        start(2, 2);
        Output output = write(1).get(0);
        Output asFencedMasterKnows = new Output(clock, output.placed, Output.Shape.EMPTY);
        SimMaster fenced = master;
        JobSnapshot jobSnapshot = fenced.snapshot();
        fenced.process.cutFrom.add(workers.get(1).process());
        master = cluster.startMaster(2);
        master.process.cutFrom.add(workers.get(0).process());
        master.adopt(jobSnapshot);
        master.recover(List.of(output), MINUTE);
        fenced.release(asFencedMasterKnows);
        clock.run(SECOND);

        workers.get(1).kill();
        ReadingTask reader = startReading(List.of(output));
        clock.run(10 * SECOND);
        workers.get(1).start();

        reader.awaitSuccess();
    }

    @Test
    void aMasterThatKnowsItIsFencedLeavesAloneAWorkerThatDoesNot() {
        start(2, 2);
        Output output = write(1).get(0);
        Output asFencedMasterKnows = new Output(clock, output.placed, Output.Shape.EMPTY);
        SimMaster fenced = master;
        SimWorker away = workers.get(0);
        away.kill();
        master = cluster.startMaster(2);
        master.adopt(fenced.snapshot());
        master.recover(List.of(output), MINUTE);
        clock.run(3 * SECOND);

        master.process.freeze();
        fenced.release(asFencedMasterKnows);
        away.start();
        clock.run(10 * SECOND);

        assertThat(cluster.holders(output)).hasSize(2);
    }
}
