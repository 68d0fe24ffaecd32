package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Failures;
import io.dovetail.api.client.JobCannotRunException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What one task sees never ends a job or costs finished work. Only the master ends a job, after a failure that would
 * repeat.
 */
class JobEndTest extends DirectedTest {
    private final Object producer = new Object();

    @ParameterizedTest
    @EnumSource(names = {"TASK_MANAGER_CUT_OFF", "OLD_SECRET"})
    void tasksThatCanUseNoWorkerFailAsAnyTaskMay(Fault fault) {
        start(2, 1);
        List<Output> outputs = write(4);
        fault.inject(cluster, workers.get(0));

        for (int attempt = 0; attempt < 5; attempt++) {
            ReadingTask reader = startReading(outputs);
            assertThat(attempt(Output.Shape.SMALL)).isExactlyInstanceOf(IOException.class);
            assertThat(reader.awaitFailure()).isExactlyInstanceOf(IOException.class);
        }

        assertThat(master.losses).isEmpty();
        cluster.startReadingOn(cluster.addTaskManager(0), outputs).awaitSuccess();
    }

    @Test
    void aReaderWithNoRouteToOneWorkerGetsACopyOnAnother() {
        start(2, 1);
        List<Output> outputs = write(4);
        Fault.TASK_MANAGER_CUT_FROM_WORKER.inject(cluster, workers.get(0));

        assertReadable(outputs);
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aPartitionLargerThanEveryDiskEndsTheJobAfterAFewAttempts() {
        start(2, 1);
        workers.forEach(worker -> worker.disks.get(0).capacityBytes = 1 << 20);
        clock.run(5 * SECOND);

        assertThat(failUntilTheJobEnds(Output.Shape.HUGE, 4))
                .hasMessageContainingAll("no space", "is full of this job's data", "larger disks")
                .hasMessageNotContaining("replicas");
    }

    @Test
    void aQuotaEndsTheJobOnlyIfNoWorkerHasSpaceUnderIt() {
        start(2, 1);
        setQuota(workers.get(0));
        for (int i = 0; i < 2; i++) {
            Throwable failure = attempt(Output.Shape.HUGE);
            assertThat(failure == null || attempt(Output.Shape.HUGE) == null).isTrue();
        }

        setQuota(workers.get(1));
        assertThat(failUntilTheJobEnds(Output.Shape.HUGE, 4)).hasMessageContaining("quota.job of 1 MB");
    }

    private void setQuota(SimWorker worker) {
        worker.jobQuotaBytes = 1 << 20;
        restart(worker);
        clock.run(3 * SECOND);
    }

    @Test
    void aDiskThatAnotherJobHasFilledDoesNotEndThisOne() {
        start(1, 1);
        SimMaster neighbour = master;
        List<Output> theirs = List.of(write(Output.Shape.HUGE), write(Output.Shape.HUGE));
        workers.get(0).disks.get(0).capacityBytes = 4_600_000;
        master = cluster.startMaster(1);
        clock.run(5 * SECOND);

        for (int attempt = 0; attempt < 6; attempt++) {
            assertThat(attempt(Output.Shape.HUGE)).hasMessageContaining("mostly of other data");
        }
        theirs.forEach(neighbour::release);
        clock.run(5 * SECOND);

        assertThat(attempt(Output.Shape.HUGE)).isNull();
    }

    @Test
    void aJobThatHasNeverHadAWorkerEndsAfterAFewAttempts() {
        cluster.addWorker().kill();
        start(0, 1);

        assertThat(failUntilTheJobEnds(Output.Shape.SMALL, 4))
                .hasMessageContainingAll("dovetail.workers", "10.0.0.1:7470", "Connection refused");
    }

    @Test
    void aJobWithFinishedWorkWaitsForItsWorkersForTheLease() {
        start(1, 1);
        write(1);
        long struckAt = clock.now();
        workers.get(0).kill();
        clock.run(SECOND);

        failUntilTheJobEnds(Output.Shape.SMALL, 12);

        assertThat(clock.now() - struckAt).isGreaterThan(cluster.leaseMillis);
    }

    @Test
    void aMasterWhoseOwnSecretIsLateInARotationEndsNoJobThatHasWorkers() {
        start(2, 1);
        List<Output> outputs = write(2);
        master.process.hasOldSecret = true;
        cluster.network.socketsOf(master.process).forEach(SimSocket::reset);
        clock.run(2 * MINUTE);

        assertThat(attempt(Output.Shape.SMALL)).isNull();
        assertReadable(outputs);
    }

    /** Runs one attempt of the producer, and returns its failure or null. */
    private Throwable attempt(Output.Shape shape) {
        return run(clock.await("a placement", MINUTE, master.place(producer, shape)));
    }

    private Throwable run(Output output) {
        WritingTask task = cluster.startWriting(output, 1);
        task.awaitEnd();
        clock.run(3 * SECOND);
        master.release(output);
        return task.failure();
    }

    private Throwable failUntilTheJobEnds(Output.Shape shape, int mostAttempts) {
        for (int attempts = 0; attempts <= mostAttempts; attempts++) {
            CompletableFuture<Output> placed = master.place(producer, shape);
            Throwable failure = clock.await("a placement", MINUTE, placed.handle((output, cause) -> cause));
            if (failure != null) {
                assertThat(attempts).isGreaterThanOrEqualTo(3);
                assertThat(Failures.unwrap(failure)).isInstanceOf(JobCannotRunException.class);
                return Failures.unwrap(failure);
            }
            assertThat(run(placed.join())).isExactlyInstanceOf(IOException.class);
        }
        throw new AssertionError("The job has not ended after " + mostAttempts + " attempts");
    }
}
