package io.dovetail.worker.server;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.ReadMessages.Preparing;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.worker.store.Batch;
import io.dovetail.worker.store.MemoryPool;
import io.dovetail.worker.store.ReadCursor;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Serves one read request on the connection's loop, a batch at a time. The channel releases each sent batch. */
final class ReadStream extends ServerStream {
    private final Read read;
    private @Nullable ReadCursor cursor;
    private long credit;
    private boolean busy;
    private @Nullable LongSupplier waitProgress;
    private long lastProgress;

    /** The time of the first credit. Before it, the client is not waiting for the worker. */
    private long wantedAt;

    private boolean hasSent;

    ReadStream(ServerConnection connection, int id, Read read) {
        super(connection, id);
        this.read = read;
    }

    @Override
    void start() {
        continueAfter(connection.context.store().plan(connection.principal(), read), planned -> {
            reserveHeap(planned.heapBytes());
            cursor = planned;
            advance();
        });
    }

    @Override
    void onMessage(Message message) throws IOException {
        if (message instanceof Credit more) {
            if (credit == 0 && !hasSent) {
                wantedAt = connection.loop.millis();
            }
            credit += more.bytes();
            advance();
        } else {
            super.onMessage(message);
        }
    }

    private void advance() {
        ReadCursor planned = cursor;
        if (planned == null || busy || hasEnded()) {
            return;
        }
        ReadCursor.Wait wait = planned.nextWait();
        planned.takeMessages().forEach(this::send);
        MemoryPool pool = planned.nextMemory();
        if (pool == null && wait == null) {
            finish();
        } else if (pool == null) {
            await(requireNonNull(wait));
        } else if (credit > 0) {
            // A stream that waits for credit holds no memory, so any number of readers can share a small pool.
            busy = true;
            int bytes = (int) Math.min(credit, ReadCursor.MAX_BATCH_BYTES);
            MemoryQuota memory = connection.account.quotaOn(pool);
            int reserved = ReadCursor.memoryFor(bytes);
            Runnable readBatch = () ->
                    planned.next(bytes).whenComplete((batch, failure) -> onRead(batch, failure, memory, reserved));
            acquire(memory, reserved, readBatch);
        }
    }

    private void await(ReadCursor.Wait wait) {
        busy = true;
        waitProgress = wait.progress();
        CompletableFuture<?> end = wait.end();
        continueAfter(end, ended -> {
            busy = false;
            waitProgress = null;
            advance();
        });
    }

    @Override
    void tick() {
        if (waitProgress != null && waitProgress.getAsLong() != lastProgress) {
            lastProgress = waitProgress.getAsLong();
            send(new Preparing());
        }
    }

    @Override
    void onEnd() {
        if (cursor != null) {
            cursor.close();
        }
    }

    /** This may run on a disk thread. */
    private void onRead(Batch batch, @Nullable Throwable failure, MemoryQuota memory, int reserved) {
        if (failure != null) {
            memory.release(reserved);
            connection.loop.execute(() -> fail(failure));
            return;
        }
        memory.release(reserved - batch.heldBytes());
        if (!connection.loop.tryExecute(() -> sendBatch(batch, () -> memory.release(batch.heldBytes())))) {
            batch.release();
        }
    }

    private void sendBatch(Batch batch, Runnable onSent) {
        busy = false;
        if (hasEnded() || batch.bytes() == 0) {
            batch.release();
            onSent.run();
        } else {
            credit -= batch.bytes();
            connection.meter().read.add(batch.bytes());
            if (!hasSent) {
                hasSent = true;
                connection.context.meters().firstReads.observe(connection.loop.millis() - wantedAt);
            }
            connection.channel().sendBlocks(id, batch.parts(), batch.bytes(), onSent);
        }
        batch.messages().forEach(this::send);
        advance();
    }
}
