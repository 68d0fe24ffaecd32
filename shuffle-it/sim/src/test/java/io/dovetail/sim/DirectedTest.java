package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import io.dovetail.api.block.Block;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** The base of tests that stage one fault each on a simulated cluster. Each ends with the cluster's check for leaks. */
abstract class DirectedTest {
    static final long SECOND = Clock.SECOND;
    static final long MINUTE = Clock.MINUTE;

    final SimCluster cluster = new SimCluster(1);
    final Clock clock = cluster.clock;
    final List<SimWorker> workers = cluster.workers;

    /** It has no memory to lend, so a held reader has fetched little. */
    final SimProcess taskManager = cluster.addTaskManager(0);

    SimMaster master;

    @AfterEach
    final void checkForLeaks() {
        cluster.close();
    }

    /** Adds workers, each on a host of its own, and starts the master. */
    final void start(int workerCount, int replicas) {
        for (int i = 0; i < workerCount; i++) {
            cluster.addWorker();
        }
        master = cluster.startMaster(replicas);
    }

    final Output place(Output.Shape shape) {
        return clock.await("a placement", 5 * SECOND, master.place(shape));
    }

    final WritingTask startWriting(Output.Shape shape) {
        return cluster.startWriting(place(shape), 1);
    }

    final Output write(Output.Shape shape) {
        WritingTask task = startWriting(shape);
        task.awaitSuccess();
        return task.output;
    }

    /** Writes small partitions, and waits until the workers have reported them to the master. */
    final List<Output> write(int count) {
        List<Output> outputs =
                Stream.generate(() -> write(Output.Shape.SMALL)).limit(count).toList();
        clock.run(3 * SECOND);
        return outputs;
    }

    /** A writer that has sent about a third of a large partition, and waits to be resumed. */
    final WritingTask halfWritten() {
        WritingTask task = startWriting(Output.Shape.LARGE);
        task.holdAfter(3);
        task.awaitHold();
        return task;
    }

    final ReadingTask startReading(List<Output> inputs) {
        return cluster.startReading(inputs, 0, Output.SUBPARTITIONS - 1);
    }

    /** A reader that has had the first blocks of a large partition, and waits to be resumed. */
    final ReadingTask halfRead(Output output) {
        ReadingTask task = startReading(List.of(output));
        task.holdAfter(1);
        task.awaitHold();
        assertThat(workers.stream()
                        .mapToLong(worker -> worker.stats().bytesRead())
                        .sum())
                .isLessThan(storedBytes(output) / 2);
        return task;
    }

    final void assertReadable(List<Output> outputs) {
        startReading(outputs).awaitSuccess();
    }

    final void assertLost(Output output) {
        ReadingTask task = startReading(List.of(output));
        task.awaitFailure();
        assertThat(task.lostInput()).isSameAs(output);
    }

    /** Returns the worker of a planned replica. A reader of all subpartitions starts at replica 0. */
    final SimWorker planned(Output output, int replica) {
        Endpoint address = output.placed.planned().get(replica);
        return workers.stream()
                .filter(worker -> worker.address().equals(address))
                .findAny()
                .orElseThrow();
    }

    static void restart(SimWorker worker) {
        worker.kill();
        worker.start();
    }

    final void awaitReplicas(List<Output> outputs, int replicas) {
        clock.await(
                replicas + " replicas",
                MINUTE,
                () -> outputs.stream()
                        .allMatch(output -> cluster.holders(output).size() == replicas));
    }

    static long storedBytes(Output output) {
        return Arrays.stream(output.sizes).sum() + (long) Block.HEADER_BYTES * output.pieces.size();
    }
}
