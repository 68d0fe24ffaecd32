package io.dovetail.spark.driver;

import io.dovetail.api.Encoders;
import io.dovetail.api.Failures;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.history.JobRecorder;
import io.dovetail.master.core.history.Operators;
import io.dovetail.master.core.history.ProducerId;
import io.dovetail.master.core.model.NoWorkerException;
import io.dovetail.master.core.model.PartitionLocation;
import io.dovetail.spark.config.SparkOptions;
import io.dovetail.spark.rpc.DriverMessages.Place;
import io.dovetail.spark.rpc.DriverMessages.Placement;
import io.dovetail.spark.rpc.MapAttempt;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/**
 * Places the partitions of an application's shuffles, and releases them. Every committed attempt stays until its
 * shuffle is unregistered, since executors may still have the status of one that Spark has replaced. Thread-safe, and
 * no method blocks.
 */
final class ShuffleRegistry {
    private static final class Shuffle {
        final RoaringBitmap live = new RoaringBitmap();
        final Map<Long, Integer> partitionByTask = new HashMap<>();
        final Set<String> consumers = new LinkedHashSet<>();
        String producer = "";
        boolean hasFallenBack;
    }

    /** Equal for all attempts of a map. */
    private record Output(int shuffleId, int mapIndex) {}

    private static final int MAX_CONSUMERS = 16;

    /** The job's latest descriptor, encoded. */
    final AtomicReference<byte[]> descriptor;

    private final JobCoordinator job;
    private final JobRecorder recorder;
    private final MapOutputs outputs;
    private final boolean mayFallBack;
    private final Map<Integer, Shuffle> shuffles = new HashMap<>();

    ShuffleRegistry(JobCoordinator job, JobRecorder recorder, MapOutputs outputs, SparkOptions options) {
        this.job = job;
        this.recorder = recorder;
        this.outputs = outputs;
        this.mayFallBack = options.job().fallback();
        JobDescriptor first = job.settings().descriptor(job.epoch(), List.of(), options.workers());
        this.descriptor = new AtomicReference<>(Encoders.toBytes(first::writeTo));
    }

    static ProducerId producerOf(MapAttempt attempt) {
        String result = resultOf(attempt.shuffleId());
        return new ProducerId(result, attempt.shuffleId(), result, attempt.mapIndex());
    }

    private static String resultOf(int shuffleId) {
        return Integer.toString(shuffleId);
    }

    /** The result is empty if the map is to use Spark's own shuffle. */
    synchronized CompletableFuture<Optional<Placement>> place(Place request) {
        MapAttempt attempt = request.attempt();
        Optional<Integer> maps = outputs.mapCount(attempt.shuffleId());
        if (maps.isEmpty()) {
            return CompletableFuture.failedFuture(removed(attempt));
        }
        Shuffle shuffle = shuffles.computeIfAbsent(attempt.shuffleId(), id -> new Shuffle());
        if (shuffle.hasFallenBack) {
            return CompletableFuture.completedFuture(placeLocally(attempt, maps.get()));
        }
        recorder.begin();
        Output output = new Output(attempt.shuffleId(), attempt.mapIndex());
        CompletableFuture<PartitionLocation> placing = mayFallBack
                ? job.placeOrDecline(output, attempt::encode, maps.get())
                : job.place(output, attempt::encode, maps.get());
        return placing.thenCompose(placed -> onPlaced(shuffle, attempt, maps.get(), placed))
                .exceptionallyCompose(failure -> Failures.unwrap(failure) instanceof NoWorkerException cause
                        ? fallBack(shuffle, attempt, maps.get(), cause)
                        : CompletableFuture.failedFuture(failure));
    }

    private synchronized CompletableFuture<Optional<Placement>> onPlaced(
            Shuffle shuffle, MapAttempt attempt, int maps, PartitionLocation placed) {
        if (!shuffle.equals(shuffles.get(attempt.shuffleId()))) {
            job.releaseAndForget(RoaringBitmap.bitmapOf(placed.number()));
            return CompletableFuture.failedFuture(removed(attempt));
        }
        shuffle.live.add(placed.number());
        shuffle.partitionByTask.put(attempt.taskId(), placed.number());
        descriptor.set(Encoders.toBytes(placed.job()::writeTo));
        recorder.onPlaced(placed, maps);
        return CompletableFuture.completedFuture(
                Optional.of(new Placement(placed.job(), placed.number(), placed.planned())));
    }

    private synchronized CompletableFuture<Optional<Placement>> fallBack(
            Shuffle shuffle, MapAttempt attempt, int maps, NoWorkerException cause) {
        if (!shuffle.equals(shuffles.get(attempt.shuffleId()))) {
            return CompletableFuture.failedFuture(removed(attempt));
        }
        if (!shuffle.hasFallenBack) {
            shuffle.hasFallenBack = true;
            recorder.onFallback(producerOf(attempt), String.valueOf(cause.getMessage()));
        }
        return CompletableFuture.completedFuture(placeLocally(attempt, maps));
    }

    private Optional<Placement> placeLocally(MapAttempt attempt, int maps) {
        recorder.onPlacedLocally(producerOf(attempt), maps);
        return Optional.empty();
    }

    private static IOException removed(MapAttempt attempt) {
        return new IOException(
                "Spark has removed shuffle " + attempt.shuffleId() + ", so it takes no more map outputs.");
    }

    synchronized boolean isLive(int shuffleId, int partition) {
        Shuffle shuffle = shuffles.get(shuffleId);
        return shuffle != null && shuffle.live.contains(partition);
    }

    synchronized boolean areLive(int shuffleId, RoaringBitmap partitions) {
        Shuffle shuffle = shuffles.get(shuffleId);
        return shuffle != null && shuffle.live.contains(partitions);
    }

    /** Stops counting the attempt's partition as live, and returns its number if it was. */
    synchronized Optional<Integer> drop(int shuffleId, long taskId) {
        Shuffle shuffle = shuffles.get(shuffleId);
        return shuffle == null
                ? Optional.empty()
                : Optional.ofNullable(shuffle.partitionByTask.get(taskId)).filter(shuffle.live::checkedRemove);
    }

    synchronized Optional<Long> taskOf(int shuffleId, int partition) {
        Shuffle shuffle = shuffles.get(shuffleId);
        return shuffle == null
                ? Optional.empty()
                : shuffle.partitionByTask.entrySet().stream()
                        .filter(attempt -> attempt.getValue() == partition)
                        .map(Map.Entry::getKey)
                        .findAny();
    }

    /** Spark never registers the status of an attempt that it counts as failed or killed. */
    void onTaskFailed(int shuffleId, long taskId) {
        drop(shuffleId, taskId).ifPresent(job::release);
    }

    synchronized void nameProducer(int shuffleId, String stage) {
        rename(shuffleId, shuffle -> shuffle.producer = stage);
    }

    synchronized void nameConsumer(int shuffleId, String stage) {
        rename(shuffleId, shuffle -> {
            if (shuffle.consumers.size() < MAX_CONSUMERS) {
                shuffle.consumers.add(stage);
            }
        });
    }

    /** Events come late, and one for a shuffle that is gone must leave nothing behind. */
    private void rename(int shuffleId, Consumer<Shuffle> change) {
        if (outputs.mapCount(shuffleId).isPresent()) {
            Shuffle shuffle = shuffles.computeIfAbsent(shuffleId, id -> new Shuffle());
            change.accept(shuffle);
            recorder.onOperators(
                    Map.of(resultOf(shuffleId), new Operators(shuffle.producer, List.copyOf(shuffle.consumers))));
        }
    }

    /** Spark may write the same shuffle again later. */
    synchronized void unregister(int shuffleId) {
        Shuffle shuffle = shuffles.remove(shuffleId);
        if (shuffle != null) {
            RoaringBitmap partitions = new RoaringBitmap();
            shuffle.partitionByTask.values().forEach(partitions::add);
            job.releaseAndForget(partitions);
            // Workers keep the sizes of released partitions for a while.
            recorder.measureAll().thenRun(() -> onMeasured(shuffleId));
        }
    }

    private synchronized void onMeasured(int shuffleId) {
        if (!shuffles.containsKey(shuffleId)) {
            recorder.onResultReleased(resultOf(shuffleId), shuffleId);
        }
    }
}
