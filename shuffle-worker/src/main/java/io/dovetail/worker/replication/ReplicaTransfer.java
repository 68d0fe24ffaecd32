package io.dovetail.worker.replication;

import io.dovetail.api.Encoders;
import io.dovetail.api.Futures;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.ReadMessages.Missing;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.worker.store.Batch;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.ReadCursor;
import io.dovetail.worker.store.StoredPartition;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.roaringbitmap.RoaringBitmap;

/**
 * Writes one stored partition to another worker, block for block, as its producer did. Its steps run one at a time,
 * each on the thread that completed the previous one. The {@link PartitionWriter} releases the buffers.
 */
public final class ReplicaTransfer {
    private static final long WAIT_MILLIS = 5_000;

    private final PartitionStore store;
    private final StoredPartition partition;
    private final PartitionWriter writer;
    private long sentBytes;
    private final CompletableFuture<Void> done = new CompletableFuture<>();

    public ReplicaTransfer(PartitionStore store, ShuffleClient client, CopyTask task) {
        this.store = store;
        this.partition = task.partition();
        long leaseMillis = task.epoch().leaseState().leaseMillis();
        JobDescriptor job =
                new JobDescriptor(partition.epoch(), 1, Codec.NONE, leaseMillis, WAIT_MILLIS, List.of(), List.of());
        this.writer = new PartitionWriter(client, job, partition.spec(), List.of(task.target()));
    }

    /** Completes once the target has committed its replica. Cancelling the future stops the transfer. */
    public CompletableFuture<Void> start() {
        Selection whole = new Selection(
                RoaringBitmap.bitmapOf(partition.number()), 0, partition.spec().subpartitions() - 1);
        writer.startCopy(partition.bytes());
        done.whenComplete((nothing, failure) -> writer.close());
        Read read = new Read(partition.epoch(), Mode.SO_FAR, List.of(whole), Map.of());
        continueAfter(store.plan(Principal.ADMIN, read), this::copyNext);
        return done;
    }

    private void copyNext(ReadCursor cursor) throws IOException {
        checkNotMissing(cursor.takeMessages());
        if (cursor.nextMemory() == null) {
            commit();
            return;
        }
        continueAfter(cursor.next(ReadCursor.MAX_BATCH_BYTES), batch -> send(batch, cursor));
    }

    private void send(Batch batch, ReadCursor cursor) throws IOException {
        // A checked read copies everything into one buffer.
        CompletableFuture<Void> written = batch.bytes() == 0
                ? CompletableFuture.completedFuture(null)
                : writer.write((ByteBuf) batch.parts().get(0));
        sentBytes += batch.bytes();
        checkNotMissing(batch.messages());
        continueAfter(written, nothing -> copyNext(cursor));
    }

    private void commit() throws IOException {
        // The read finds the partition by number, so it may have read an unfinished replacement of a dropped replica.
        if (sentBytes != partition.bytes()) {
            throw new IOException("the partition was replaced while it was being copied");
        }
        CompletableFuture<byte[]> sizes = partition.packedSizes().whenComplete((read, failure) -> {
            if (failure instanceof IOException error) {
                store.onReadFailed(partition, error);
            }
        });
        Futures.forward(
                sizes.thenCompose(packed -> writer.commit(partition.endMark(), Encoders.unpackSizes(packed))), done);
    }

    private static void checkNotMissing(List<Message> messages) throws IOException {
        for (Message message : messages) {
            if (message instanceof Missing missing) {
                throw new IOException(missing.reason());
            }
        }
    }

    private interface Step<T> {
        void run(T value) throws IOException;
    }

    private <T> void continueAfter(CompletableFuture<T> before, Step<T> step) {
        before.whenComplete((value, failure) -> {
            try {
                if (failure != null) {
                    done.completeExceptionally(failure);
                } else {
                    step.run(value);
                }
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                done.completeExceptionally(e);
            }
        });
    }
}
