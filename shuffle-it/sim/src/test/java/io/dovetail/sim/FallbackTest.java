package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.master.core.model.LostPartition;
import io.dovetail.master.core.model.NoWorkerException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** When the master gives a partition back to the engine's own shuffle. */
class FallbackTest extends DirectedTest {
    private CompletableFuture<Output> attempt(Object producer) {
        CompletableFuture<Output> placing = master.placeOrDecline(producer, Output.Shape.LARGE);
        clock.await("a placement", 10 * SECOND, placing::isDone);
        return placing;
    }

    @Test
    void onlyWhileNoWorkerTakesPartitions() {
        start(2, 2);
        workers.get(0).kill();
        clock.run(SECOND);
        assertThat(attempt("first")).isCompleted();

        workers.get(1).kill();
        clock.run(SECOND);
        assertThatThrownBy(attempt("second")::join)
                .cause()
                .isInstanceOf(NoWorkerException.class)
                .hasMessageContaining(workers.get(1).address().toString());

        workers.get(0).start();
        clock.run(2 * SECOND);
        assertThat(attempt("third")).isCompleted();
    }

    @Test
    void onceEveryWorkerHasRefusedAnAttemptForItsQuota() {
        start(2, 1);
        for (SimWorker worker : workers) {
            worker.jobQuotaBytes = 1000;
            restart(worker);
        }
        clock.run(3 * SECOND);
        Output first = attempt("producer").join();
        assertThat(cluster.startWriting(first, 1).awaitFailure()).hasMessageContaining("quota");
        clock.run(3 * SECOND);

        assertThatThrownBy(attempt("producer")::join)
                .cause()
                .isInstanceOf(NoWorkerException.class)
                .hasMessageContaining("quota");
        assertThat(attempt("a producer that may be smaller")).isCompleted();
    }

    @Test
    void finishedDataIsGivenUpOnlyWhenAllWorkersHaveBeenAwayForTheWait() {
        start(2, 1);
        write(4);
        workers.get(0).kill();
        clock.run(2 * SimCluster.WAIT_MILLIS);
        assertThat(loseAll()).isEmpty();

        workers.get(1).kill();
        clock.run(SimCluster.WAIT_MILLIS - 5 * SECOND);
        assertThat(loseAll()).isEmpty();

        clock.run(10 * SECOND);
        assertThat(loseAll()).hasSize(4);
        assertThat(loseAll()).isEmpty();
        workers.forEach(SimWorker::start);
        clock.await("the releases", 10 * SECOND, () -> workers.stream().allMatch(SimWorker::holdsNoData));
    }

    @Test
    void aWorkerThatTheJobCannotUseDoesNotKeepItsDataFromBeingGivenUp() {
        SimWorker used = cluster.addWorker();
        SimWorker full = cluster.addWorker();
        full.disks.get(0).freeBytes = 0;
        clock.run(5 * SECOND);
        master = cluster.startMaster(1);
        write(2);

        used.kill();
        clock.run(2 * SimCluster.WAIT_MILLIS);

        assertThat(loseAll()).hasSize(2);
    }

    private List<LostPartition> loseAll() {
        return clock.await("the decision", SECOND, master.job.loseAllIfNoWorkerAnswers());
    }
}
