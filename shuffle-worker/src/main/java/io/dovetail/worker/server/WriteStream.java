package io.dovetail.worker.server;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Ids;
import io.dovetail.api.block.Block;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.DrainMessages.DiscardReplica;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.dovetail.api.wire.WriteMessages.Move;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.api.wire.WriteMessages.Reserve;
import io.dovetail.api.wire.WriteMessages.Stored;
import io.dovetail.api.wire.WriteMessages.Throttled;
import io.dovetail.worker.store.BucketTier;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionSink;
import io.dovetail.worker.store.Quotas;
import io.dovetail.worker.store.Shortage;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Receives a partition on the connection's loop. A {@link PartitionSink} takes and releases each verified frame. */
final class WriteStream extends ServerStream {
    private static final Logger LOG = LoggerFactory.getLogger(WriteStream.class);
    private static final int MAX_RESERVATIONS = 4096;
    private static final int UNUSED_CREDIT_SECONDS = 40;

    /** The heap that tracking one frame on its way to the disk takes, however small the frame is. */
    private static final int BYTES_PER_FRAME = 384;

    /** The queues never shrink, so their slots stay counted until the stream ends. */
    private static final int BYTES_PER_QUEUE_SLOT = 16;

    private final Open open;
    private final Deque<Integer> requested = new ArrayDeque<>();
    private final Deque<Integer> granted = new ArrayDeque<>();
    private @Nullable PartitionSink sink;

    /** The disk space that the first request waits for. */
    private @Nullable CompletableFuture<Void> awaitedSpace;

    private long reservedSpace;
    private int maxQueuedFrames;
    private int secondsWithUnusedCredit;
    private boolean committing;
    private boolean askedToMove;

    WriteStream(ServerConnection connection, int id, Open open) {
        super(connection, id);
        this.open = open;
    }

    @Override
    void start() throws RefusedException {
        sink = connection.context.store().open(connection.principal(), open);
        continueAfter(sink.stored(), blocks -> send(new Stored(blocks)));
    }

    @Override
    void onMessage(Message message) throws IOException {
        if (message instanceof Reserve reserve && !committing) {
            if (requested.size() + granted.size() >= MAX_RESERVATIONS) {
                throw new RefusedException(
                        Reason.INVALID, "a stream is limited to " + MAX_RESERVATIONS + " frames ahead");
            }
            boolean growsQueues = requested.size() + granted.size() == maxQueuedFrames;
            reserveHeap(BYTES_PER_FRAME + (growsQueues ? BYTES_PER_QUEUE_SLOT : 0));
            maxQueuedFrames += growsQueues ? 1 : 0;
            requested.add(reserve.bytes());
            if (requested.size() == 1) {
                acquireNext();
            }
        } else if (message instanceof Credit unused && !granted.isEmpty() && granted.getFirst() == unused.bytes()) {
            memory().release(granted.removeFirst());
            releaseSpace(unused.bytes());
            connection.account.onCreditUsed(unused.bytes());
            releaseHeap(BYTES_PER_FRAME);
        } else if (message instanceof Commit commit && !committing) {
            reserveHeap((long) Long.BYTES * commit.sizes().length);
            committing = true;
            long arrivedAt = connection.loop.millis();
            continueAfter(requireNonNull(sink).commit(commit), blocks -> {
                connection.context.meters().commits.observe(connection.loop.millis() - arrivedAt);
                connection.dispatcher.onCommitted(open.epoch(), open.spec(), commit.sizes());
                finish();
                connection.context.store().mergeEarly(open);
            });
        } else if (message instanceof DiscardReplica && !committing) {
            EpochCatalog epoch = connection.context.store().epochFor(connection.principal(), open.epoch());
            if (epoch != null) {
                epoch.discardUnfinished(open.spec().number());
            }
            finish();
        } else {
            super.onMessage(message);
        }
    }

    /** Acquires for one frame at a time, which keeps the credits in order and lets other streams take turns. */
    private void acquireNext() {
        // A frame that waits for disk space must hold no memory, which other jobs' frames could use meanwhile.
        CompletableFuture<Void> space = requireNonNull(sink).reserveSpace(requested.getFirst());
        if (space.isDone()) {
            acquireMemory();
        } else {
            awaitedSpace = space;
            continueAfter(space, reserved -> acquireMemory());
        }
    }

    private void releaseSpace(long bytes) {
        reservedSpace -= bytes;
        requireNonNull(sink).releaseSpace(bytes);
    }

    private void acquireMemory() {
        int bytes = requested.getFirst();
        awaitedSpace = null;
        reservedSpace += bytes;
        // Credit is granted only for memory that the stream holds, so a slow disk slows the writer.
        acquire(memory(), bytes, () -> {
            granted.add(requested.removeFirst());
            send(new Credit(bytes));
            if (!requested.isEmpty()) {
                acquireNext();
            }
        });
    }

    @Override
    boolean expectsBlocks(int length) {
        return !granted.isEmpty() && length <= granted.getFirst();
    }

    @Override
    long unusedCredit() {
        return granted.stream().mapToLong(Integer::longValue).sum();
    }

    @Override
    void onBlocks(ByteBuf blocks) throws RefusedException {
        if (!isInOrderAndValid(blocks)) {
            blocks.release();
            throw new RefusedException(Reason.INVALID, "a block arrived with a bad checksum or out of place");
        }
        int bytes = granted.removeFirst();
        connection.account.onCreditUsed(bytes);
        MemoryQuota memory = memory();
        secondsWithUnusedCredit = 0;
        connection.meter().written.add(blocks.readableBytes());
        continueAfter(
                requireNonNull(sink).append(blocks).whenComplete((stored, failure) -> memory.release(bytes)),
                stored -> {
                    releaseHeap(BYTES_PER_FRAME);
                    releaseSpace(bytes);
                    askToMoveIfLowOnSpace();
                    send(new Stored(stored));
                });
    }

    private void askToMoveIfLowOnSpace() {
        boolean mayAsk = !askedToMove && !committing;
        if (mayAsk && requireNonNull(sink).isLowOnSpace() && connection.handshake.clientHas(Capability.MOVES_WRITES)) {
            askedToMove = true;
            send(new Move());
        }
    }

    /**
     * Verifies the blocks on arrival, because a damaged header would enter the index and hide its block from readers.
     */
    private boolean isInOrderAndValid(ByteBuf blocks) {
        int previous = -1;
        for (int at = 0; at < blocks.writerIndex(); at += Block.length(blocks, at)) {
            if (!Block.isValid(blocks, at, open.epoch())) {
                return false;
            }
            int number = Block.number(blocks, at);
            int subpartition = Block.subpartition(blocks, at);
            boolean exists = subpartition >= Block.BROADCAST
                    && subpartition < open.spec().subpartitions();
            boolean isNext = number >= 0 && number != Integer.MAX_VALUE && (at == 0 || number == previous + 1);
            if (Block.partition(blocks, at) != open.spec().number() || !exists || !isNext) {
                return false;
            }
            previous = number;
        }
        return true;
    }

    @Override
    void tick() throws RefusedException {
        secondsWithUnusedCredit = granted.isEmpty() ? 0 : secondsWithUnusedCredit + 1;
        if (secondsWithUnusedCredit > UNUSED_CREDIT_SECONDS) {
            throw new RefusedException(Reason.INVALID, "credit went unused for " + UNUSED_CREDIT_SECONDS + " s");
        }
        boolean waitsForBucket =
                awaitedSpace != null || (committing && requireNonNull(sink).commitsThroughBucket());
        if (waitsForBucket && connection.handshake.clientHas(Capability.KNOWS_BUCKETS)) {
            connection
                    .context
                    .store()
                    .bucket()
                    .flatMap(BucketTier::throttling)
                    .ifPresent(problem -> send(new Throttled(problem)));
        }
        if (waitsForBucket) {
            askToMoveIfLowOnSpace();
        }
    }

    @Override
    void onRefused(RefusedException refusal) {
        if (Quotas.hasCaused(refusal) && connection.meter().allowsQuotaLine(connection.loop.millis())) {
            String partition = Ids.describePartition(open.epoch(), open.spec().number());
            LOG.warn(
                    "A quota refused {} of {}: {}. Refusals for this tenant so far: {}.",
                    partition,
                    connection.principal(),
                    refusal.getMessage(),
                    connection.meter().refusals(Shortage.QUOTA));
        }
    }

    @Override
    void onEnd() {
        if (sink != null) {
            granted.forEach(memory()::release);
            boolean wasJustReserved = awaitedSpace != null && !awaitedSpace.cancel(false);
            releaseSpace(reservedSpace + (wasJustReserved ? requested.getFirst() : 0));
            sink.detach();
        }
    }

    private MemoryQuota memory() {
        return connection.account.quotaOn(requireNonNull(sink).memory());
    }
}
