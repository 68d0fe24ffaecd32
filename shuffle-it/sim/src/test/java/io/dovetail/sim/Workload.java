package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Failures;
import io.dovetail.api.client.JobCannotRunException;
import io.dovetail.api.client.PartitionLostException;
import io.dovetail.master.core.model.JobSnapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** Plays Flink's scheduler: runs producers and then their consumers, and runs again whatever fails or is lost. */
final class Workload {
    private static final long RESTART_DELAY_MILLIS = 500;
    private static final int MOST_ATTEMPTS_AT_TOO_MUCH = 5;
    private static final long RECOVERY_TIMEOUT_MILLIS = 30 * Clock.SECOND;

    /** A producer, and its latest attempt. */
    private static final class Producer {
        final long result;
        final Output.Shape shape;
        boolean isPlacing;
        WritingTask attempt;

        Producer(long result, Output.Shape shape) {
            this.result = result;
            this.shape = shape;
        }

        boolean isFinished() {
            return attempt != null && attempt.hasEnded() && attempt.failure() == null;
        }
    }

    /** A consumer of subpartitions {@code first} to {@code last}, and its latest attempt. */
    private static final class Reader {
        final List<Producer> inputs;
        final int first;
        final int last;
        ReadingTask attempt;

        Reader(List<Producer> inputs, int first, int last) {
            this.inputs = inputs;
            this.first = first;
            this.last = last;
        }
    }

    private final SimCluster cluster;
    private final Clock clock;
    private final FailureOracle oracle;
    private final EventLog eventLog;
    private final int replicas;
    private final List<Producer> producers = new ArrayList<>();
    private final List<Reader> readers = new ArrayList<>();
    private SimMaster master;
    private boolean hasLeader = true;
    private int results;

    Workload(SimCluster cluster, int replicas, FailureOracle oracle, EventLog eventLog) {
        this.cluster = cluster;
        this.clock = cluster.clock;
        this.replicas = replicas;
        this.oracle = oracle;
        this.eventLog = eventLog;
        master = cluster.latestMaster();
        master.onLoss = this::onLoss;
    }

    /** Adds producers, consumers of all that has been produced with them, and one of the earlier results alone. */
    void addStage() {
        if (!producers.isEmpty()) {
            addReader();
        }
        results++;
        for (int left = clock.between(1, 4); left > 0; left--) {
            producers.add(new Producer(results, drawShape()));
        }
        for (int left = clock.between(1, 3); left > 0; left--) {
            addReader();
        }
        schedule();
    }

    /** Adds so many small slices that workers merge them for their narrow consumers. */
    void addWideStage() {
        results++;
        for (int left = 8 * cluster.workers.size() / replicas + 1; left > 0; left--) {
            producers.add(new Producer(results, Output.Shape.MANY_SLICES));
        }
        for (int subpartition = 0; subpartition < 3; subpartition++) {
            readers.add(new Reader(List.copyOf(producers), subpartition, subpartition));
        }
        schedule();
    }

    private Output.Shape drawShape() {
        return switch (clock.between(0, 15)) {
            case 0 -> Output.Shape.EMPTY;
            case 1 -> Output.Shape.MANY_BLOCKS;
            case 2, 3, 4 -> Output.Shape.LARGE;
            case 5 -> cluster.bucket == null ? Output.Shape.SMALL : Output.Shape.HUGE;
            case 6, 7, 8 -> cluster.bucket == null ? Output.Shape.SMALL : Output.Shape.LARGE;
            default -> Output.Shape.SMALL;
        };
    }

    private void addReader() {
        int first = clock.oneIn(2) ? 0 : clock.between(0, Output.SUBPARTITIONS - 1);
        readers.add(new Reader(List.copyOf(producers), first, clock.between(first, Output.SUBPARTITIONS - 1)));
    }

    boolean isDone() {
        return readers.isEmpty() && producers.stream().allMatch(Producer::isFinished);
    }

    List<Output> finishedOutputs() {
        return producers.stream()
                .filter(Producer::isFinished)
                .map(producer -> producer.attempt.output)
                .toList();
    }

    SimMaster master() {
        return master;
    }

    private void schedule() {
        if (!hasLeader) {
            return;
        }
        for (Producer producer : producers) {
            if (producer.attempt == null && !producer.isPlacing) {
                place(producer);
            }
        }
        for (Reader reader : readers) {
            if (reader.attempt == null && reader.inputs.stream().allMatch(Producer::isFinished)) {
                List<Output> inputs = reader.inputs.stream()
                        .map(input -> input.attempt.output)
                        .toList();
                reader.attempt = cluster.startReading(inputs, reader.first, reader.last);
                supervise(reader.attempt, () -> onEnded(reader));
            }
        }
    }

    private void place(Producer producer) {
        producer.isPlacing = true;
        SimMaster placing = master;
        placing.place(producer, producer.shape)
                .whenComplete((output, failure) -> clock.after(clock.between(0, 10), () -> {
                    require(failure == null, "the master ended the job", failure);
                    if (hasLeader && placing == master) {
                        producer.isPlacing = false;
                        producer.attempt = cluster.startWriting(output, producer.result);
                        supervise(producer.attempt, () -> onEnded(producer));
                    }
                }));
    }

    private void supervise(Task task, Runnable onEnd) {
        task.whenEnded(onEnd);
        task.paceMillis = clock.pick(List.of(0, 2, 10, 40));
        if (clock.oneIn(8)) {
            task.holdAfter(clock.between(0, 5));
            clock.after(clock.between(0, clock.oneIn(6) ? 70_000 : 5_000), task::resume);
        }
    }

    private void onEnded(Producer producer) {
        Output output = producer.attempt.output;
        Throwable failure = producer.attempt.failure();
        if (failure == null) {
            oracle.onCommitted(output);
            long stored = cluster.workers.stream()
                    .filter(worker -> worker.stores(output))
                    .count();
            // A partition in the bucket needs no replica.
            stored = oracle.wasUploaded(output) ? replicas : stored;
            int assured = oracle.assuredReplicas(producer.attempt);
            require(stored >= assured, output + " was committed with " + stored + " replicas, not " + assured, null);
            require(
                    stored > 0 || oracle.justifiesFailedWrite(producer.attempt),
                    "no worker has the just committed " + output,
                    null);

            eventLog.count("commits");
            schedule();
        } else {
            require(!(failure instanceof JobCannotRunException), "a writer ended the job", failure);
            require(oracle.justifiesFailedWrite(producer.attempt), "writing " + output + " failed", failure);
            eventLog.record("failed writes", failure.getMessage());
            discard(producer);
        }
    }

    private void onEnded(Reader reader) {
        ReadingTask attempt = reader.attempt;
        if (attempt.failure() == null) {
            eventLog.count("complete reads");
            readers.remove(reader);
            return;
        }
        Throwable failure = attempt.failure();
        require(!(failure instanceof JobCannotRunException), "a reader ended the job", failure);
        eventLog.record("failed reads", failure.getMessage());
        reader.attempt = null;
        if (failure instanceof PartitionLostException) {
            Output lost = attempt.lostInput();
            require(oracle.justifiesLoss(lost), "reading " + lost + " failed", failure);
            producersOf(output -> output == lost).forEach(this::discard);
        } else {
            require(oracle.justifiesFailedRead(attempt), "a reader failed", failure);
        }

        clock.after(RESTART_DELAY_MILLIS, this::schedule);
    }

    private void onLoss(SimMaster.Loss loss) {
        for (Producer producer : producersOf(loss::includes)) {
            Output output = producer.attempt.output;
            boolean justified =
                    producer.isFinished() ? oracle.justifiesLoss(output) : oracle.justifiesLostWrite(producer.attempt);
            require(justified, "the master gave up " + oracle.describe(output), null);
            eventLog.record("partitions given up", output);
            discard(producer);
        }
    }

    private List<Producer> producersOf(Predicate<Output> outputs) {
        return producers.stream()
                .filter(producer -> producer.attempt != null && outputs.test(producer.attempt.output))
                .toList();
    }

    private void discard(Producer producer) {
        producer.attempt.cancel();
        oracle.onReleased(producer.attempt.output);
        master.release(producer.attempt.output);
        producer.attempt = null;
        clock.after(RESTART_DELAY_MILLIS, this::schedule);
    }

    /** Cancels a consumer, or aborts or releases a partition whoever may be using it. */
    void cancelSomething() {
        if (!hasLeader) {
            return;
        }
        List<Reader> running =
                readers.stream().filter(reader -> reader.attempt != null).toList();
        List<Producer> started = producersOf(output -> true);
        if (!running.isEmpty() && clock.oneIn(2)) {
            eventLog.record("cancellations", "a consumer");
            cancel(clock.pick(running));
            schedule();
        } else if (!started.isEmpty()) {
            Producer producer = clock.pick(started);
            eventLog.record("cancellations", producer.attempt.output);
            discard(producer);
        }
    }

    private static void cancel(Reader reader) {
        if (reader.attempt != null) {
            reader.attempt.cancel();
            reader.attempt = null;
        }
    }

    /** Replaces the master. An old one that lives on releases everything once it has been fenced. */
    void failOver(boolean oldOneDies) {
        SimMaster old = master;
        JobSnapshot jobSnapshot = old.snapshot();
        hasLeader = false;
        old.onLoss = loss -> producersOf(loss::includes).forEach(each -> {
            require(oracle.justifiesLoss(each.attempt.output), "the old master gave up " + each.attempt.output, null);
            oracle.onReleased(each.attempt.output);
        });
        readers.forEach(Workload::cancel);
        for (Producer producer : producers) {
            producer.isPlacing = false;
            if (producer.attempt != null && !producer.isFinished()) {
                producer.attempt.cancel();
                producer.attempt = null;
            }
        }
        List<Output> needed = finishedOutputs();
        List<Output> asOldOneKnows = needed.stream()
                .map(output -> new Output(clock, output.placed, Output.Shape.EMPTY))
                .toList();
        if (oldOneDies) {
            old.kill();
            clock.run(clock.between(0, 5 * Clock.SECOND));
        }
        master = cluster.startMaster(replicas);
        master.onLoss = this::onLoss;
        master.adopt(jobSnapshot);
        List<Output> found = master.recover(needed, RECOVERY_TIMEOUT_MILLIS);
        for (Producer producer : producersOf(output -> !found.contains(output))) {
            Output output = producer.attempt.output;
            require(oracle.coverFailedRecovery(output), "recovery did not find " + oracle.describe(output), null);
            oracle.onReleased(output);
            producer.attempt = null;
        }
        old.onLoss = loss -> {};
        clock.after(Clock.SECOND, () -> asOldOneKnows.forEach(old::release));
        clock.after(5 * Clock.SECOND, old::kill);
        hasLeader = true;
        schedule();
    }

    /** Runs a producer whose output fits on no disk, until the master ends the job. */
    void writeTooMuch() {
        cluster.workers.forEach(
                worker -> worker.disks.forEach(disk -> disk.capacityBytes = disk.usedBytes() * 4 / 3 + (1 << 20)));
        clock.run(5 * Clock.SECOND);
        Object producer = new Object();
        for (int attempts = 0; ; attempts++) {
            CompletableFuture<Output> placed = master.place(producer, Output.Shape.HUGE);
            clock.await("a placement", Clock.MINUTE, placed::isDone);
            if (placed.isCompletedExceptionally()) {
                assertThat(placed.handle((output, failure) -> Failures.unwrap(failure))
                                .join())
                        .isInstanceOf(JobCannotRunException.class)
                        .hasMessageContaining("no space");
                return;
            }
            require(attempts < MOST_ATTEMPTS_AT_TOO_MUCH, "a partition that fits on no disk is tried for ever", null);
            cluster.startWriting(placed.join(), 0).awaitFailure();
            master.release(placed.join());
            clock.run(RESTART_DELAY_MILLIS);
        }
    }

    private static void require(boolean justified, String what, Throwable cause) {
        if (!justified) {
            throw new AssertionError("No fault justifies that " + what, cause);
        }
    }
}
