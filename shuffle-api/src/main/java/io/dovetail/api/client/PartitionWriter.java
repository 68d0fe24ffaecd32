package io.dovetail.api.client;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Writes one partition to the workers. It passes the producer's calls to the client's loop, where a {@link ReplicaSet}
 * does the work.
 *
 * <p>One thread calls {@link #start}, {@link #write} and {@link #commit}, in that order, awaiting each future before
 * its next call. {@link #abort} and {@link #close} may come from any thread at any time, more than once, and fail the
 * future that is being awaited.
 */
public final class PartitionWriter implements AutoCloseable {
    private static final long TICK_MILLIS = 250;

    final ShuffleClient client;

    private final ReplicaSet replicas;
    private final Ticker ticker;
    private final CompletableFuture<Void> committed = new CompletableFuture<>();
    private volatile List<Endpoint> committedOn = List.of();

    /** Writes the replicas to the {@code planned} workers, or to others of the job where those fail. */
    public PartitionWriter(ShuffleClient client, JobDescriptor job, PartitionSpec spec, List<Endpoint> planned) {
        this.client = client;
        this.replicas = new ReplicaSet(this, job, spec, planned);
        this.ticker = new Ticker(client.loop(), TICK_MILLIS, () -> replicas.tick(TICK_MILLIS));
    }

    /** Returns the size for frames. Each frame wakes several threads, but a few must fit the writer's memory. */
    public int frameBytes() {
        return client.memory().share >= 4L * Protocol.MAX_BLOCKS_BYTES
                ? Protocol.MAX_BLOCKS_BYTES
                : Protocol.MAX_BLOCKS_BYTES / 2;
    }

    /** Tells the workers that each subpartition will have a consumer of its own. Call it before {@link #start}. */
    public void expectOneConsumerPerSubpartition() {
        client.loop().execute(replicas::allowEarlyMerge);
    }

    /** Has long waits logged under this name, and reported to the job's master. Call it before {@link #start}. */
    public void reportDelaysAs(String task) {
        client.loop().execute(() -> replicas.delays.start(task));
    }

    public void start() {
        startCopy(0);
    }

    /** Replaces {@link #start} when a committed partition of this size is copied. */
    public void startCopy(long bytes) {
        client.loop().execute(() -> {
            if (!committed.isDone()) {
                ticker.start();
                client.register(this);
                replicas.start(bytes);
            }
        });
    }

    /**
     * Takes over the buffer, even on failure. It must hold the partition's next whole blocks, in at most
     * {@link Protocol#MAX_BLOCKS_BYTES} bytes. The future completes when the writer can accept more.
     */
    public CompletableFuture<Void> write(ByteBuf blocks) {
        UnackedFrames.Entry entry = replicas.unacked.prepare(blocks);
        boolean accepted = client.loop().tryExecute(() -> {
            if (committed.isDone()) {
                replicas.unacked.discard(entry, failure());
            } else {
                replicas.unacked.add(entry);
                replicas.advance();
            }
        });
        if (!accepted) {
            committed.completeExceptionally(Failures.clientClosed());
            replicas.unacked.discard(entry, failure());
        }
        return committed.isCompletedExceptionally() ? committed : entry.writable;
    }

    /** Completes once the whole partition is readable on every replica that kept up, and on at least one. */
    public CompletableFuture<Void> commit(int endMark, long[] sizes) {
        checkArgument(sizes.length == replicas.spec.subpartitions(), "there must be one size for each subpartition");
        if (!client.loop().tryExecute(() -> replicas.commit(new Commit(replicas.unacked.end(), endMark, sizes)))) {
            committed.completeExceptionally(Failures.clientClosed());
        }
        return committed;
    }

    /** Deletes the partition, even a committed one. The master passes the deletion on to unreachable workers. */
    public void abort() {
        client.loop().execute(() -> {
            fail(new IOException("writing " + this + " was aborted"));
            replicas.abort();
        });
    }

    /** Stops writing, and deletes nothing. */
    @Override
    public void close() {
        if (!committed.isDone()) {
            client.loop().execute(() -> fail(new IOException("the writer of " + this + " was closed")));
        }
    }

    @Override
    public String toString() {
        return replicas.toString();
    }

    /** Counts the failures and error responses of the replicas' workers. Any thread may call it. */
    public long workerFailures() {
        return replicas.workerFailures.get();
    }

    /** The workers that have the partition, once {@link #commit} has completed. Any thread may call it. */
    public List<Endpoint> committedOn() {
        return committedOn;
    }

    void onCommitted(List<Endpoint> workers) {
        committedOn = workers;
        stop();
        committed.complete(null);
    }

    void fail(IOException cause) {
        stop();
        committed.completeExceptionally(cause);
        replicas.unacked.discardAll(cause);
    }

    private void stop() {
        ticker.stop();
        client.unregister(this);
        replicas.end();
    }

    private Throwable failure() {
        return committed
                .handle((done, cause) -> cause != null ? cause : new IllegalStateException(this + " is committed"))
                .join();
    }
}
