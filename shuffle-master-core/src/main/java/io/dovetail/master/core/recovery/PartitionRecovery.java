package io.dovetail.master.core.recovery;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.dovetail.api.Endpoint;
import io.dovetail.api.client.Connection;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.StreamHandler;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.LookupMessages.Describe;
import io.dovetail.api.wire.LookupMessages.DescribeResponse;
import io.dovetail.api.wire.LookupMessages.Description;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import io.dovetail.master.core.tracking.ReplicaTracker;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks workers for the partitions of adopted epochs, until all are found or time is up. For the loop only. */
public final class PartitionRecovery {
    private static final long TICK_MILLIS = 50;
    private static final long RETRY_MILLIS = 500;

    /** A worker that has answered may still receive a missing partition from a draining worker. */
    private static final long ASK_AGAIN_MILLIS = 3_000;

    /** How long only the likely workers are asked, before all others are asked too. */
    private static final long HEAD_START_MILLIS = 2_000;

    /** A wanted partition, and where it is. */
    public static final class FoundPartition {
        public final Description description;

        /** The workers that have it on a disk. */
        public final List<RegisteredWorker> holders = new ArrayList<>();

        /** A worker that has found it in its bucket, or null. */
        private @Nullable RegisteredWorker finder;

        private long uploader;

        private FoundPartition(Description description) {
            this.description = description;
        }

        /** Returns an empty string unless the partition is in a bucket. */
        public String bucketUrl() {
            return finder == null ? "" : finder.bucketUrl;
        }

        /** Returns the workers to read from. Partitions that share objects get the same one of {@code workers}. */
        public List<RegisteredWorker> readFrom(Collection<RegisteredWorker> workers) {
            if (!holders.isEmpty()) {
                return holders;
            }
            List<RegisteredWorker> able = workers.stream()
                    .filter(worker -> worker.acceptsPartitions() && worker.bucketUrl.equals(bucketUrl()))
                    .toList();
            return List.of(able.isEmpty() ? requireNonNull(finder) : able.get(Math.floorMod(uploader, able.size())));
        }
    }

    private final ShuffleClient client;
    private final WorkerRegistry registry;
    private final JobSettings settings;
    private final List<MonitoredWorkers> monitors;
    private final Describe request;
    private final Set<RegisteredWorker> expectedWorkers;
    private final Set<ByteBuffer> wantedNames;
    private final Map<ByteBuffer, FoundPartition> found = new LinkedHashMap<>();
    private final Map<RegisteredWorker, DescribeRequest> requests = new LinkedHashMap<>();
    private final SetMultimap<String, RegisteredWorker> describersByBucket = HashMultimap.create();
    private final CompletableFuture<Collection<FoundPartition>> result = new CompletableFuture<>();
    private final long startedAt;
    private boolean asksAllWorkers;

    /** During a drain, data may be moving to a worker that has already answered, or that is not listed yet. */
    private boolean sawDrain;

    private long waitedMillis;
    private long nameCacheMillis;

    /** {@code adopted} must not be empty. */
    public PartitionRecovery(
            List<ReplicaTracker> adopted, Describe request, Set<RegisteredWorker> expected, Collection<byte[]> names) {
        this.registry = adopted.get(0).registry;
        this.settings = adopted.get(0).settings;
        this.client = registry.client;
        this.monitors = adopted.stream().map(tracker -> tracker.monitored).toList();
        this.startedAt = client.loop().millis();
        this.request = request;
        this.expectedWorkers = expected;
        this.wantedNames = names.stream().map(ByteBuffer::wrap).collect(Collectors.toSet());
    }

    /** The future never fails. At the timeout it completes with the partitions found so far. */
    public CompletableFuture<Collection<FoundPartition>> run(long timeoutMillis) {
        Ticker ticker = new Ticker(client.loop(), TICK_MILLIS, () -> tick(timeoutMillis));
        result.thenRun(() -> {
            ticker.stop();
            monitors.get(0).monitorAll(false);
            requests.values().forEach(DescribeRequest::cancel);
        });
        ticker.start();
        advance();
        return result;
    }

    /**
     * Partitions that are not found get deleted. The timeout therefore pauses while this master reaches no worker, or
     * while a worker is too busy to answer. The lease limits the total wait.
     */
    private void tick(long timeoutMillis) {
        boolean reachesNoWorker = registry.workers().stream().noneMatch(RegisteredWorker::isReachable);
        boolean isRefused = requests.values().stream().anyMatch(request -> request.busy && request.worker.isReachable())
                || expectedWorkers.stream()
                        .anyMatch(worker -> !worker.isReachable() && worker.isRefusing(registry.now(), settings));
        waitedMillis += reachesNoWorker || isRefused ? 0 : TICK_MILLIS;
        // The extension stays after the worker is found, since the worker then needs time to answer.
        if (elapsedMillis() >= HEAD_START_MILLIS) {
            List<Endpoint> silent = Stream.concat(
                            expectedWorkers.stream()
                                    .filter(worker -> !worker.isReachable())
                                    .map(worker -> worker.reachedAt),
                            monitors.stream().flatMap(monitored -> monitored.failingAddresses().stream()))
                    .toList();
            nameCacheMillis = Math.max(nameCacheMillis, client.nameCacheMillis(silent));
        }
        advance();
        if (waitedMillis >= timeoutMillis + nameCacheMillis
                || elapsedMillis() >= Math.max(timeoutMillis, settings.leaseMillis())) {
            result.complete(found.values());
        }
    }

    /** Any worker can describe a bucket, so two are asked to, and one more at each repeat in case those are stuck. */
    private boolean skipsBucket(RegisteredWorker worker) {
        Set<RegisteredWorker> asked = describersByBucket.get(worker.bucketUrl);
        if (asked.size() < 2 + elapsedMillis() / ASK_AGAIN_MILLIS) {
            asked.add(worker);
        }
        return !worker.bucketUrl.isEmpty() && !asked.contains(worker);
    }

    /** A worker that skips the bucket may have moved a partition there after the others described it. */
    private boolean wereBucketsDescribedLast() {
        return requests.values().stream()
                .allMatch(skipper -> skipper.skippedAt == Long.MIN_VALUE
                        || describersByBucket.get(skipper.worker.bucketUrl).stream()
                                .anyMatch(describer ->
                                        requireNonNull(requests.get(describer)).describedAt >= skipper.skippedAt));
    }

    private long elapsedMillis() {
        return client.loop().millis() - startedAt;
    }

    private void advance() {
        if (result.isDone()) {
            return;
        }
        monitors.forEach(MonitoredWorkers::refresh);
        Stream<RegisteredWorker> reachable = monitors.stream().flatMap(monitored -> monitored.allReachable().stream());
        Stream.concat(expectedWorkers.stream(), reachable)
                .filter(worker -> worker.isReachable() && !worker.awaitsAddress())
                .forEach(worker -> requests.computeIfAbsent(worker, key -> new DescribeRequest(worker, false))
                        .askIfDue());
        boolean allAnswered = monitors.stream().allMatch(MonitoredWorkers::reachesAll)
                && requests.keySet().containsAll(expectedWorkers)
                && requests.values().stream().allMatch(request -> request.answered);
        if (found.size() == wantedNames.size()
                || (allAnswered && asksAllWorkers && !sawDrain && wereBucketsDescribedLast())) {
            result.complete(found.values());
        } else if (!asksAllWorkers && (allAnswered || elapsedMillis() >= HEAD_START_MILLIS)) {
            // Data may be on workers that the last snapshot did not know.
            asksAllWorkers = true;
            monitors.get(0).monitorAll(true);
            advance();
        }
    }

    private final class DescribeRequest implements StreamHandler {
        final RegisteredWorker worker;

        @Nullable
        Connection connection;

        Connection.@Nullable Stream stream;
        long dueAt = Long.MIN_VALUE;
        boolean answered;
        boolean busy;
        long askedAt;
        long askedIncarnation;
        boolean skips;

        /** When its first answer came, if that left the bucket out. */
        long skippedAt = Long.MIN_VALUE;

        /** When the latest answer that included the bucket was asked for. */
        long describedAt = Long.MIN_VALUE;

        /** Asks again for the disks alone, while this request waits for a bucket that is slow or away. */
        @Nullable
        DescribeRequest forDisks;

        private final boolean isForDisks;

        DescribeRequest(RegisteredWorker worker, boolean isForDisks) {
            this.worker = worker;
            this.isForDisks = isForDisks;
        }

        void askIfDue() {
            // Another process may have other data, as when two workers have started with the same id.
            if (answered && askedIncarnation != worker.incarnation) {
                answered = false;
                dueAt = dueAt == Long.MAX_VALUE ? dueAt : Long.MIN_VALUE;
            }
            if (client.loop().millis() >= dueAt) {
                dueAt = Long.MAX_VALUE;
                askedAt = client.loop().millis();
                askedIncarnation = worker.incarnation;
                skips = isForDisks || skipsBucket(worker);
                client.connect(worker.reachedAt, this::onConnected, this::onFailure);
            } else if (dueAt == Long.MAX_VALUE
                    && !skips
                    && !worker.bucketUrl.isEmpty()
                    && client.loop().millis() - askedAt >= ASK_AGAIN_MILLIS) {
                forDisks = forDisks == null ? new DescribeRequest(worker, true) : forDisks;
                forDisks.askIfDue();
            }
        }

        private void onConnected(Connection ready) {
            connection = ready;
            stream = result.isDone()
                    ? null
                    : ready.open(new Describe(request.epochs(), request.fencingToken(), skips), this);
        }

        @Override
        public void onMessage(Message message) {
            if (message instanceof DescribeResponse page) {
                page.partitions().forEach(partition -> addIfWanted(partition, page.uploader()));
            }
            busy = false;
            sawDrain |= requireNonNull(connection).announcedState().state() != WorkerState.SERVING;
            answered = message instanceof Done;
            if (answered) {
                dueAt = client.loop().millis() + ASK_AGAIN_MILLIS;
                if (!skips) {
                    describedAt = askedAt;
                } else if (skippedAt == Long.MIN_VALUE) {
                    skippedAt = client.loop().millis();
                }
            }
            if (answered && found.size() == wantedNames.size()) {
                advance();
            }
        }

        private void addIfWanted(Description partition, long uploader) {
            ByteBuffer name = ByteBuffer.wrap(partition.spec().name());
            if (wantedNames.contains(name) && request.epochs().contains(partition.epoch())) {
                FoundPartition where = found.computeIfAbsent(name, key -> new FoundPartition(partition));
                if (uploader != 0) {
                    where.finder = worker;
                    where.uploader = uploader;
                } else if (!where.holders.contains(worker)) {
                    where.holders.add(worker);
                }
            }
        }

        @Override
        public void onFailure(Throwable cause) {
            busy = RefusedException.is(cause, Reason.BUSY);
            dueAt = client.loop().millis() + RETRY_MILLIS;
        }

        void cancel() {
            if (stream != null) {
                stream.cancel();
            }
            if (forDisks != null) {
                forDisks.cancel();
            }
        }
    }
}
