package io.dovetail.api.client;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.api.wire.WriteMessages.Abort;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.dovetail.api.wire.WriteMessages.Open;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends one partition to its copies. A frame is kept until each copy has stored it, so a broken connection is resumed
 * and a worker that refuses at the start is replaced. A copy lost later is made again from one that is left, and so is
 * one whose worker is about to leave or whose disk is filling up.
 *
 * <p>One thread calls {@link #start}, {@link #write} and {@link #commit}, in that order, awaiting each future before
 * its next call. {@link #abort} and {@link #close} may come from any thread at any time, more than once, and fail the
 * future that is being awaited.
 */
public final class PartitionWriter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionWriter.class);
    private static final long TICK_MILLIS = 250;
    /** A producer whose disk is filling up waits this long for a name lookup to show another worker. */
    private static final int TICKS_TO_FIND_ROOM = 3;

    private static final long REST_WITHOUT_COPY_MILLIS = 500;
    private static final long REST_WITH_COPY_MILLIS = 5_000;

    private final ShuffleClient client;
    private final JobDescriptor job;
    private final PartitionSpec spec;
    private final UnackedFrames backlog;
    private final WriteTargetSelector candidates;
    private final WriteTimeouts patience;
    private final Ticker ticker;
    private final CompletableFuture<Void> committed = new CompletableFuture<>();
    private final AtomicLong workerFailures = new AtomicLong();

    private final List<ReplicaWriter> replicas = new ArrayList<>();
    private final Set<Endpoint> everUsed = new LinkedHashSet<>();

    /** Copies whose connection broke, with the blocks that each had. They matter once no other copy is left. */
    private final Map<Endpoint, Integer> cutOff = new LinkedHashMap<>();

    private @Nullable Commit commit;
    /** The size of the committed partition that this writer copies, or 0 for a producer. */
    private long copiedBytes;

    private int ticksToHoldProducer;
    private boolean advancing;
    private boolean advanceAgain;

    /** The copies go to {@code planned} as far as those workers take them, and else to others of the job. */
    public PartitionWriter(ShuffleClient client, JobDescriptor job, PartitionSpec spec, List<Endpoint> planned) {
        this.client = client;
        this.job = job;
        this.spec = spec;
        this.backlog = new UnackedFrames(client.memory());
        this.candidates = new WriteTargetSelector(client, job, spec.number(), planned);
        this.patience = new WriteTimeouts(client, job, spec.number(), backlog, candidates);
        this.ticker = new Ticker(client.loop(), TICK_MILLIS, this::tick);
    }

    public void start() {
        startCopy(0);
    }

    /** In place of {@link #start}, for a copy of a committed partition of this size. */
    public void startCopy(long bytes) {
        client.loop().execute(() -> {
            if (committed.isDone()) {
                return;
            }
            copiedBytes = bytes;
            ticker.start();
            client.register(this);
            addCopies();
        });
    }

    /**
     * Takes over the buffer, on failure too. It holds the partition's next blocks, whole, and at most {@link
     * Protocol#MAX_BLOCKS_BYTES}. The future completes when there is room for more.
     */
    public CompletableFuture<Void> write(ByteBuf blocks) {
        UnackedFrames.Entry entry = backlog.prepare(blocks);
        boolean accepted = client.loop().tryExecute(() -> {
            if (committed.isDone()) {
                backlog.discard(entry, failure());
            } else {

                backlog.add(entry);
                advance();
            }
        });
        if (!accepted) {
            failAsShutDown();
            backlog.discard(entry, failure());
        }
        return committed.isCompletedExceptionally() ? committed : entry.paid;
    }

    /** Completes once the whole partition is readable on every copy that kept up, and on one at least. */
    public CompletableFuture<Void> commit(int endMark, long[] sizes) {
        checkArgument(sizes.length == spec.subpartitions(), "there must be one size for each subpartition");
        boolean accepted = client.loop().tryExecute(() -> {
            commit = new Commit(backlog.end(), endMark, sizes);
            advance();
        });
        if (!accepted) {
            failAsShutDown();
        }
        return committed;
    }

    /** Deletes the partition, even a committed one. Workers that cannot be reached learn of it from the master. */
    public void abort() {
        client.loop().execute(() -> {
            fail(new IOException("writing " + this + " was aborted"));
            Abort abort = new Abort(job.epoch(), spec.number(), patience.overflow());
            everUsed.forEach(worker -> client.call(worker, abort, Done.class));
            everUsed.clear();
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
        return Ids.describePartition(job.epoch(), spec.number());
    }

    /** How often a copy's worker failed or refused. For any thread. */
    public long workerFailures() {
        return workerFailures.get();
    }

    long epoch() {
        return job.epoch();
    }

    PartitionSpec spec() {
        return spec;
    }

    boolean usesWorker(Connection connection) {
        return replicas.stream().anyMatch(replica -> replica.isOn(connection));
    }

    /** While it is, the producer waits for the new copy, or it would fill the disk before the move has ended. */
    boolean isShortOfRoom() {
        return replicas.stream().anyMatch(ReplicaWriter::isShortOfRoom);
    }

    @Nullable
    ReplicaWriter copyInSync() {
        return replicas.stream().filter(ReplicaWriter::isInSync).findFirst().orElse(null);
    }

    /** Lets every copy go on. A copy that fails meanwhile calls this again, which then only asks for another pass. */
    void advance() {
        advanceAgain = true;
        if (advancing) {
            return;
        }
        advancing = true;
        try {
            while (advanceAgain && !committed.isDone()) {
                advanceAgain = false;
                leaveDepartingWorkers();
                // A copy that is being replaced for lack of room must not stay there as one too many.
                boolean isReplacing = replicas.stream()
                                .filter(each -> each.stays() && each.holdsBacklog())
                                .count()
                        >= job.replicas();
                List.copyOf(replicas)
                        .forEach(replica -> replica.advance(isReplacing && replica.isShortOfRoom() ? null : commit));
                settle();
            }
        } finally {
            advancing = false;
        }
    }

    private void settle() {
        List<ReplicaWriter> holding =
                replicas.stream().filter(ReplicaWriter::holdsBacklog).toList();
        if (holding.isEmpty()) {
            return;
        }
        boolean isCommitted = holding.stream().allMatch(ReplicaWriter::isCommitted);
        if (isCommitted || ticksToHoldProducer == 0 || !isShortOfRoom()) {
            backlog.dropBefore(
                    holding.stream().mapToInt(ReplicaWriter::stored).min().orElseThrow());
        }
        if (isCommitted) {
            if (holding.size() < job.replicas()) {
                LOG.info(
                        "Committed {} with {} of {} copies; the master adds more.",
                        this,
                        holding.size(),
                        job.replicas());
            }
            stop();
            committed.complete(null);
        }
    }

    void onBlocksStored() {
        patience.onProgress();
    }

    void onReplicaFailed(ReplicaWriter replica, Throwable cause) {
        Endpoint worker = replica.endpoint();
        replicas.remove(replica);
        workerFailures.incrementAndGet();
        if (!candidates.hasFailed(worker)) {
            LOG.warn("Worker {} failed as a copy of {}: {}", worker, this, Failures.describe(cause));
        }
        candidates.onFailure(worker, cause);
        if (RefusedException.is(cause, Reason.DENIED)) {
            fail(new IOException("Dovetail worker " + worker + " refused: " + cause.getMessage(), cause));
            return;
        }

        if (RefusedException.is(cause, Reason.RELEASED)) {
            fail(new IOException("Dovetail's " + this + " was released while it was being written"));
            return;
        }
        patience.onFailure(replica, cause);
        // A worker that refuses connections has no process, and a new one drops what was not committed.
        if (WriteTimeouts.isLackOfRoom(cause)
                || RefusedException.is(cause, Reason.UNAVAILABLE)
                || cause instanceof ConnectException) {
            cutOff.remove(worker);
        } else if (replica.isInSync()) {
            cutOff.put(worker, replica.stored());
        }
        addCopies();
        advance();
    }

    void onShortOfRoom() {
        ticksToHoldProducer = TICKS_TO_FIND_ROOM;
        leaveDepartingWorkers();
        addCopies();
    }

    private void addCopies() {

        if (committed.isDone()) {
            return;
        }
        if (copyInSync() == null && backlog.start() > 0) {
            reconnect();
            return;
        }
        long restMillis = stayingCopiesInSync() > 0 ? REST_WITH_COPY_MILLIS : REST_WITHOUT_COPY_MILLIS;
        while (replicas.stream().filter(ReplicaWriter::stays).count() < job.replicas()) {
            Optional<Endpoint> next = candidates.next(inUse(), restMillis);
            if (next.isEmpty()) {
                return;
            }
            Endpoint worker = next.get();
            // The producer waits only for a copy that is likely to come, and that starts from the backlog or is urgent.
            add(worker, (backlog.start() == 0 || isShortOfRoom()) && !candidates.hasFailed(worker));
        }
    }

    private long stayingCopiesInSync() {
        return replicas.stream()
                .filter(replica -> replica.stays() && replica.holdsBacklog() && replica.isInSync())
                .count();
    }

    /** A drain keeps the number of copies. A worker that restarts is in a hurry, and loses its copy anyway. */
    private void leaveDepartingWorkers() {
        for (ReplicaWriter replica : List.copyOf(replicas)) {
            if (!replica.stays()) {
                candidates.onFailure(
                        replica.endpoint(),
                        new IOException(replica.isShortOfRoom() ? "its disk is filling up" : "it is leaving"));
                int needed = replica.standing() == WorkerState.RESTARTING ? 1 : job.replicas();
                if (stayingCopiesInSync() >= needed && replica.withdraw()) {
                    replicas.remove(replica);
                    cutOff.remove(replica.endpoint());
                }
            }
        }
    }

    private void reconnect() {
        cutOff.values().removeIf(stored -> stored < backlog.start());
        if (cutOff.isEmpty()) {
            fail(patience.lostCopies());
            return;
        }
        for (Endpoint worker : cutOff.keySet()) {
            if (!inUse().contains(worker) && candidates.hasRested(worker, REST_WITHOUT_COPY_MILLIS)) {
                add(worker, false);
            }
        }
    }

    private Set<Endpoint> inUse() {
        return replicas.stream().map(ReplicaWriter::endpoint).collect(Collectors.toSet());
    }

    private void add(Endpoint worker, boolean holdsBacklog) {
        ReplicaWriter replica = new ReplicaWriter(this, client.loop(), backlog, worker, holdsBacklog);
        replicas.add(replica);
        everUsed.add(worker);
        replica.start(
                client,
                new Open(
                        job.epoch(),
                        job.leaseMillis(),
                        spec,
                        Math.max(copiedBytes, backlog.bytes()),
                        Math.max(copiedBytes, backlog.bytesBeforeStart())));
    }

    private void tick() {
        ticksToHoldProducer = Math.max(0, ticksToHoldProducer - 1);
        List.copyOf(replicas).forEach(replica -> replica.tick(TICK_MILLIS));
        advance();
        addCopies();
        try {
            patience.tick(TICK_MILLIS, replicas, commit != null);
        } catch (IOException e) {
            fail(e);
        }
    }

    void fail(IOException cause) {
        stop();
        committed.completeExceptionally(cause);
        backlog.discardAll(cause);
    }

    private void stop() {
        ticker.stop();
        client.unregister(this);
        replicas.forEach(ReplicaWriter::end);
        replicas.clear();
    }

    private void failAsShutDown() {
        committed.completeExceptionally(Failures.clientClosed());
    }

    private Throwable failure() {
        return committed
                .handle((done, cause) -> cause != null ? cause : new IllegalStateException(this + " is committed"))
                .join();
    }
}
