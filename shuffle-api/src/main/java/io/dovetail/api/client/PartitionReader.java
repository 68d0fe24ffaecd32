package io.dovetail.api.client;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads all channels of one consumer, with one request to each worker. Each channel delivers its committed blocks once
 * and in order, and resumes from another replica or connection after a failure; otherwise the reader fails.
 *
 * <p>Any thread may call the public methods; the rest runs on the client's loop. The reader frees queued blocks, and
 * the consumer frees polled ones through {@link #recycle}.
 */
public final class PartitionReader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionReader.class);
    private static final long TICK_MILLIS = 100;

    /** The engine's view of the tasks that write a reader's partitions. */
    public interface Producers {
        /** Whether the producer of this channel will write no more. Called on the client's loop, so it must not block. */
        CompletableFuture<Boolean> hasEnded(int channel);
    }

    private final ShuffleClient client;
    private final Runnable onAvailable;
    private final AtomicLong bytesReceived = new AtomicLong();
    private final AtomicLong workerFailures = new AtomicLong();

    // Guarded by the queue's lock.
    private final Deque<ReadEvent> queue = new ArrayDeque<>();
    private @Nullable IOException failure;

    private final ReadWindow window;
    private final ReadFailover failover;
    private final DelayReporter delays;
    private final Ticker ticker;
    private final Map<FetchRequest.Source, FetchRequest> waiting = new LinkedHashMap<>();
    private final Deque<FetchRequest> running = new ArrayDeque<>();
    private final Set<Endpoint> workersWithBadBlocks = new HashSet<>();
    private @Nullable ProducerWatch producers;
    private int unfinishedChannels;
    private boolean started;
    private boolean stopped;

    /** {@code onAvailable} runs, outside any lock, when an event reaches the empty queue or the reader fails. */
    public PartitionReader(ShuffleClient client, int channels, Runnable onAvailable) {
        this.client = client;
        this.unfinishedChannels = channels;
        this.onAvailable = onAvailable;
        this.window = new ReadWindow(client.memory());
        this.failover = new ReadFailover(client, this::enqueue);
        this.delays = new DelayReporter(client, Delay.Kind.READ_WAIT);
        this.ticker = new Ticker(client.loop(), TICK_MILLIS, this::tick);
    }

    /** Has long waits logged under this name, and reported to the job's master. Call it before {@link #read}. */
    public void reportDelaysAs(String task) {
        client.loop().execute(() -> delays.start(task));
    }

    /**
     * Allows {@link #read} before the partitions are committed. The reader waits for each without a limit, until its
     * producer has ended. Call it before {@link #read}.
     */
    public void expectRunning(Producers running) {
        client.loop().execute(() -> producers = new ProducerWatch(client.loop(), running));
    }

    /** Starts to read these channels. Each channel is given once, in this call or a later one. */
    public void read(List<SubpartitionRange> ranges) {
        boolean accepted = client.loop().tryExecute(() -> {
            if (!started && !stopped) {
                started = true;
                window.grow();
                ticker.start();
            }
            assign(ranges.stream()
                    .map(range -> new ChannelProgress(range, producers != null))
                    .toList());
        });
        if (!accepted) {
            publishFailure(Failures.clientClosed());
        }
    }

    /** Returns null if no event is queued. Once it has thrown, every later call throws too. */
    public @Nullable ReadEvent poll() throws IOException {
        synchronized (queue) {
            if (failure != null) {
                throw failure;
            }
            return queue.poll();
        }
    }

    /** Whether {@link #poll} would return something or throw. */
    public boolean isAvailable() {
        synchronized (queue) {
            return failure != null || !queue.isEmpty();
        }
    }

    /** Frees polled blocks, which lets the workers send more. Must be called even after {@link #close}. */
    public void recycle(ReadEvent.Blocks blocks) {
        int bytes = blocks.bytes().capacity();
        blocks.bytes().release();
        client.loop().execute(() -> {
            if (!stopped) {
                window.onConsumed(bytes);
                advance();
            }
        });
    }

    /** Counts the bytes as stored, after compression. */
    public long bytesReceived() {
        return bytesReceived.get();
    }

    /** Counts the times that a worker failed to serve a request. */
    public long workerFailures() {
        return workerFailures.get();
    }

    @Override
    public void close() {
        publishFailure(new IOException("the reader is closed"));
        client.loop().execute(this::stop);
    }

    void deliver(ReadEvent event) {
        delays.endWait();
        if (event instanceof ReadEvent.Blocks blocks) {
            bytesReceived.addAndGet(blocks.bytes().readableBytes());
            window.onQueued(blocks.bytes().capacity());
        } else if (event instanceof ReadEvent.Ended ended) {
            unfinishedChannels -= ended.channels().length;
        }
        boolean wasEmpty;
        synchronized (queue) {
            if (failure != null) {
                discard(event);
                return;
            }
            wasEmpty = queue.isEmpty();
            queue.add(event);
        }
        if (wasEmpty) {
            onAvailable.run();
        }
    }

    void onFetchOpened(long roundTripMillis) {
        window.onRoundTrip(roundTripMillis);
        advance();
    }

    void onFetchEnded(FetchRequest fetch) {
        running.remove(fetch);
        if (unfinishedChannels == 0) {
            ticker.stop();
        }
        advance();
    }

    void onFetchFailed(FetchRequest fetch, List<ChannelProgress> unfinished, Throwable cause, boolean sawBadBlock) {
        Endpoint worker = fetch.source.worker();
        running.remove(fetch);
        if (RefusedException.is(cause, Reason.DENIED)) {
            fail(new IOException("Dovetail worker " + worker + " refused: " + cause.getMessage(), cause));
        } else if (sawBadBlock && workersWithBadBlocks.add(worker)) {
            // The same worker is retried first, since only it can find the damaged replica and drop it.
            LOG.warn("Worker {} sent a block with a bad checksum, and is asked to check its files.", worker);
            unfinished.forEach(progress -> enqueue(progress, worker));
            advance();
        } else {
            reroute(unfinished, worker, Failures.describe(cause));
        }
    }

    /** A worker that lacks the partitions of running producers has not failed. */
    void onMissing(List<ChannelProgress> channels, Endpoint from, String problem) {
        if (channels.stream().allMatch(progress -> progress.awaitsProducer)) {
            lookElsewhere(channels, from, problem);
        } else {
            reroute(channels, from, problem);
        }
    }

    private void reroute(List<ChannelProgress> channels, Endpoint from, String problem) {
        if (channels.stream().anyMatch(progress -> !progress.hasFailedAt(from))) {
            LOG.warn("Worker {} did not serve {} partitions ({}); looking for them.", from, channels.size(), problem);
        }
        workerFailures.incrementAndGet();
        lookElsewhere(channels, from, problem);
    }

    private void lookElsewhere(List<ChannelProgress> channels, Endpoint from, String problem) {
        long now = client.loop().millis();
        channels.forEach(progress -> progress.onFailure(from, now, problem));
        assign(channels);
    }

    /** Starts fetches and grants credit as far as the window allows. */
    void advance() {
        if (stopped) {
            return;
        }
        while (!waiting.isEmpty() && running.size() < window.maxFetches()) {
            FetchRequest fetch =
                    requireNonNull(waiting.remove(waiting.keySet().iterator().next()));
            running.add(fetch);
            fetch.start(client, workersWithBadBlocks.contains(fetch.source.worker()) ? Mode.CHECKED : Mode.FAST);
        }
        if (running.size() > 1) {
            running.add(running.remove());
        }
        window.grant(running);
    }

    private void assign(List<ChannelProgress> channels) {
        if (stopped) {
            return;
        }
        try {
            failover.assign(channels);
            advance();
        } catch (IOException e) {
            fail(e);
        } catch (RuntimeException e) {
            fail(new IOException(e));
        }
    }

    private void enqueue(ChannelProgress progress, Endpoint worker) {
        FetchRequest.Source source =
                new FetchRequest.Source(worker, progress.range.job().epoch());
        waiting.computeIfAbsent(source, key -> new FetchRequest(this, progress.range.job(), key))
                .add(progress);
    }

    private void tick() {
        List.copyOf(running).forEach(fetch -> fetch.tick(client, TICK_MILLIS));
        try {
            if (!stopped) {
                measureWait();
                if (producers != null) {
                    producers.tick(TICK_MILLIS, failover.unassigned);
                }
                failover.tick(TICK_MILLIS);
                advance();
            }
        } catch (IOException e) {
            fail(e);
        }
    }

    /** The consumer waits for a worker if it has nothing to read, and not because producers still run. */
    private void measureWait() {
        Optional<Supplier<DelayReporter.Cause>> cause = isAvailable() ? Optional.empty() : causeOfWait();
        cause.ifPresentOrElse(why -> delays.onWaiting(TICK_MILLIS, why), delays::endWait);
    }

    private Optional<Supplier<DelayReporter.Cause>> causeOfWait() {
        for (ChannelProgress progress : failover.unassigned) {
            if (!progress.awaitsProducer) {
                return Optional.of(() -> failover.causeOf(progress));
            }
        }
        return running.stream().filter(FetchRequest::waitsForWorker).findFirst().map(fetch -> fetch::cause);
    }

    private void fail(IOException cause) {
        stop();
        publishFailure(cause);
    }

    private void stop() {
        stopped = true;
        delays.endWait();
        ticker.stop();
        running.forEach(FetchRequest::cancel);
        running.clear();
        waiting.clear();
        window.close();
    }

    private void publishFailure(IOException cause) {
        synchronized (queue) {
            if (failure != null) {
                return;
            }
            failure = cause;
            queue.forEach(PartitionReader::discard);
            queue.clear();
        }
        onAvailable.run();
    }

    private static void discard(ReadEvent event) {
        if (event instanceof ReadEvent.Blocks blocks) {
            blocks.bytes().release();
        }
    }
}
