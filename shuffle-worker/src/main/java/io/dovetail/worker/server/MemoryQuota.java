package io.dovetail.worker.server;

import com.google.common.primitives.Longs;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.Protocol;
import io.dovetail.worker.store.MemoryPool;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * Acquires a disk's memory for one connection, through a chain of smaller pools. No connection or tenant can thus take
 * all of it, and new clients that have not moved a frame yet cannot delay active ones. Thread-safe.
 */
final class MemoryQuota {
    private static final long MIN_OWN_BYTES = 8 << 20;

    /** Write credit is held for a round trip, and this much keeps 10 Gbit/s busy at 10 ms. */
    private static final long MAX_OWN_BYTES = 24 << 20;

    /** A disk's pool, and the parts of it that one tenant and that tenant's new clients may use. */
    record Shares(MemoryPool all, MemoryPool tenant, MemoryPool newClients) {
        static Shares of(MemoryPool all, String tenant) {
            long size = all.size();
            return new Shares(all, new MemoryPool(tenant.isEmpty() ? size : size - size / 4), new MemoryPool(size / 2));
        }
    }

    private final Loop loop;
    private final Shares shares;
    private final BooleanSupplier hasMovedData;
    private final MemoryPool own;
    private final MemoryPool firstFrame = new MemoryPool(Protocol.MAX_BLOCKS_BYTES);
    private final AtomicInteger heldAsNewClient = new AtomicInteger();
    private final AtomicInteger held = new AtomicInteger();

    MemoryQuota(Loop loop, Shares shares, BooleanSupplier hasMovedData) {
        this.loop = loop;
        this.shares = shares;
        this.hasMovedData = hasMovedData;
        this.own = new MemoryPool(Longs.constrainToRange(shares.all.size() * 3 / 8, MIN_OWN_BYTES, MAX_OWN_BYTES));
    }

    /** {@code onGranted} runs on the loop, from a later task. */
    void acquire(int bytes, Runnable onGranted) {
        Runnable grant = () -> {
            held.addAndGet(bytes);
            loop.execute(onGranted);
        };
        Runnable share = () -> shares.tenant.acquire(bytes, () -> shares.all.acquire(bytes, grant));
        own.acquire(bytes, () -> {
            if (hasMovedData.getAsBoolean()) {
                share.run();
            } else {
                firstFrame.acquire(bytes, () -> loop.execute(() -> acquireAsNewClient(bytes, share)));
            }
        });
    }

    private void acquireAsNewClient(int bytes, Runnable share) {
        if (hasMovedData.getAsBoolean()) {
            firstFrame.release(bytes);
            share.run();
        } else {
            shares.newClients.acquire(bytes, () -> {
                heldAsNewClient.addAndGet(bytes);
                share.run();
            });
        }
    }

    void release(int bytes) {
        held.addAndGet(-bytes);
        shares.all.release(bytes);
        shares.tenant.release(bytes);
        int asNewClient = Math.min(bytes, heldAsNewClient.getAndUpdate(before -> Math.max(0, before - bytes)));
        if (asNewClient > 0) {
            shares.newClients.release(asNewClient);
            firstFrame.release(asNewClient);
        }
        own.release(bytes);
    }

    boolean keepsOthersWaiting() {
        boolean blocksNewClients = heldAsNewClient.get() > 0 && shares.newClients.hasWaiters();
        return held.get() > 0 && (shares.all.hasWaiters() || shares.tenant.hasWaiters() || blocksNewClients);
    }
}
