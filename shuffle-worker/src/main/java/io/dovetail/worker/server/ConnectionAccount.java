package io.dovetail.worker.server;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.MemoryAccounting;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.worker.store.MemoryPool;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Counts one connection's memory, and evicts its client if it stalls while others wait. Its loop owns it. */
final class ConnectionAccount implements MemoryAccounting {
    private static final int AUTHENTICATION_SECONDS = 10;

    /** A message up to this size is covered by the fixed cost of a connection. */
    private static final int UNCOUNTED_MESSAGE_BYTES = 1024;

    /** Decoding enlarges a message by at most this factor, when a size of one byte becomes a long. */
    private static final int DECODED_FACTOR = 8;

    /** Unsent responses count this many times, because they must take only a small part of the direct memory. */
    private static final int UNSENT_FACTOR = 4;

    private static final int BYTES_PER_WRITE = 256;
    private static final int ALWAYS_ALLOWED_UNSENT_BYTES = 2048;

    /** How long a stalled client may hold disk memory that others wait for. */
    private static final int STALL_TIMEOUT_SECONDS = 5;

    private static final int NEW_CLIENT_STALL_TIMEOUT_SECONDS = 2;

    private final AdmissionController admission;
    private final Loop loop;
    private final Consumer<ErrorResponse> close;
    private final Map<MemoryPool, MemoryQuota> quotas = new HashMap<>(2);
    private final StallDetector inbound = new StallDetector();
    private final StallDetector outbound = new StallDetector();
    private int unauthenticatedSeconds;
    private int incomingLength;
    private long incomingBytes;
    private boolean incomingIsHeartbeat;

    // These two count against the heartbeat memory, and are not part of heldBytes.
    private long incomingHeartbeatBytes;
    private long unsentHeartbeatBytes;

    private int lastLength;
    private long unsentLength;
    private long unsentBytes;
    private boolean sentBlocks;
    private boolean wasDenied;
    // The AdmissionController also reads these from other threads.
    private volatile @Nullable String tenant;
    private volatile long heldBytes;
    private volatile int slowSeconds;
    private volatile int idleSeconds;
    private volatile boolean hasMovedData;
    private volatile boolean evicted;

    ConnectionAccount(AdmissionController admission, Loop loop, Consumer<ErrorResponse> close) {
        this.admission = admission;
        this.loop = loop;
        this.close = close;
    }

    void admit(String name) throws RefusedException {
        admission.admit(this, name);
        tenant = name;
    }

    void onClosed() {
        onMessageEnded();
        admission.onClosed(this);
    }

    /** Returns null until the client has authenticated. */
    @Nullable
    String tenant() {
        return tenant;
    }

    long heldBytes() {
        return heldBytes;
    }

    int slowSeconds() {
        return slowSeconds;
    }

    int idleSeconds() {
        return idleSeconds;
    }

    boolean isEvicted() {
        return evicted;
    }

    /** Closes the connection in a later task of its loop. Any thread may call this. */
    void evict(String why) {
        if (!evicted) {
            evicted = true;
            ErrorResponse response = RefusedException.toResponse(admission.refuse(why));
            loop.execute(() -> close.accept(response));
        }
    }

    MemoryQuota quotaOn(MemoryPool pool) {
        return quotas.computeIfAbsent(
                pool,
                shared ->
                        new MemoryQuota(loop, admission.sharesOf(shared, requireNonNull(tenant)), () -> hasMovedData));
    }

    void take(long bytes) throws RefusedException {
        if (!tryTake(bytes)) {
            throw admission.outOfMemory();
        }
    }

    private boolean tryTake(long bytes) {
        // Eviction scans every connection, so a client that keeps being denied triggers it only once a second.
        boolean taken = admission.tryTake(this, bytes, !wasDenied);
        wasDenied |= !taken;
        count(taken ? bytes : 0);
        return taken;
    }

    void giveBack(long bytes) {
        admission.giveBack(bytes);
        count(-bytes);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the loop writes it.
    private void count(long bytes) {
        heldBytes += bytes;
    }

    /** Estimates the heap use of the message being handled. The cap lets even the largest message fit. */
    long decodedBytes() {
        return Math.min((long) DECODED_FACTOR * lastLength, admission.limits().heapBytes() / 2);
    }

    @Override
    public boolean mayReceive(int length, Kind kind) {
        incomingIsHeartbeat = kind == Kind.HEARTBEAT;
        lastLength = length;
        if (length > UNCOUNTED_MESSAGE_BYTES && !takeForIncoming(length)) {
            return false;
        }
        incomingLength = length;
        return true;
    }

    @Override
    public boolean mayDecode(int length) {
        inbound.onMoved(length);
        return length <= UNCOUNTED_MESSAGE_BYTES || takeForIncoming(decodedBytes());
    }

    boolean isReceivingHeartbeat() {
        return incomingIsHeartbeat;
    }

    private boolean tryTakeForHeartbeat(long bytes) {
        return admission.tryTakeForHeartbeat(bytes, incomingHeartbeatBytes + unsentHeartbeatBytes);
    }

    private boolean takeForIncoming(long bytes) {
        if (incomingIsHeartbeat && tryTakeForHeartbeat(bytes)) {
            incomingHeartbeatBytes += bytes;
            return true;
        }
        boolean taken = tryTake(bytes);
        incomingBytes += taken ? bytes : 0;
        return taken;
    }

    @Override
    public void onMessageEnded() {
        if (incomingBytes > 0) {
            giveBack(incomingBytes);
        }
        if (incomingHeartbeatBytes > 0) {
            admission.giveBackForHeartbeat(incomingHeartbeatBytes);
        }
        incomingHeartbeatBytes = 0;
        incomingBytes = 0;
        incomingLength = 0;
    }

    @Override
    public void onQueued(int length, Kind kind) {
        unsentLength += length;
        if (kind == Kind.HEARTBEAT && tryTakeForHeartbeat(unsentBytesOf(length))) {
            unsentHeartbeatBytes += unsentBytesOf(length);
        } else if (kind != Kind.BLOCKS) {
            long bytes = unsentBytesOf(length);
            unsentBytes += bytes;
            count(bytes);
            if (!admission.takeForResponse(bytes) && unsentBytes > ALWAYS_ALLOWED_UNSENT_BYTES) {
                evict("the client does not read its responses, and the worker has no memory left for them");
            }
        }
    }

    @Override
    public void onDequeued(int length, Kind kind) {
        unsentLength -= length;
        outbound.onMoved(length);
        if (kind == Kind.BLOCKS) {
            sentBlocks = true;
            return;
        }
        long bytes = unsentBytesOf(length);
        if (kind == Kind.HEARTBEAT) {
            long own = Math.min(bytes, unsentHeartbeatBytes);
            unsentHeartbeatBytes -= own;
            admission.giveBackForHeartbeat(own);
            bytes -= own;
        }
        unsentBytes -= bytes;
        giveBack(bytes);
    }

    private static long unsentBytesOf(int length) {
        return BYTES_PER_WRITE + (long) UNSENT_FACTOR * length;
    }

    /** A client stops counting as new once it sends a request after it was sent blocks, or once it uses credit. */
    void onRequest() {
        idleSeconds = 0;
        if (sentBlocks) {
            hasMovedData = true;
        }
    }

    void onCreditUsed(int bytes) {
        inbound.onMoved(bytes);
        hasMovedData = true;
    }

    /** Runs once a second. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the loop writes it.
    void tick(boolean hasStreams, long unusedCredit) {
        if (tenant == null && ++unauthenticatedSeconds >= AUTHENTICATION_SECONDS) {
            evict("a client must authenticate within " + AUTHENTICATION_SECONDS + " s");
        }
        wasDenied = false;
        idleSeconds = hasStreams ? 0 : idleSeconds + 1;
        slowSeconds = Math.max(inbound.tick(unusedCredit + incomingLength), outbound.tick(unsentLength));
        int timeoutSeconds = hasMovedData ? STALL_TIMEOUT_SECONDS : NEW_CLIENT_STALL_TIMEOUT_SECONDS;
        if (slowSeconds >= timeoutSeconds && quotas.values().stream().anyMatch(MemoryQuota::keepsOthersWaiting)) {
            evict("the client has not moved a frame in " + timeoutSeconds
                    + " s, and holds memory that others wait for");
        }
    }

    /** Counts the seconds in which a client has moved less than a frame of its waiting bytes. One loop owns it. */
    private static final class StallDetector {
        private long dueBytes;
        private int slowSeconds;

        void onMoved(int bytes) {
            dueBytes -= bytes;
        }

        /** Runs once a second, and returns the count. */
        int tick(long waitingBytes) {
            if (dueBytes <= 0 || waitingBytes == 0) {
                dueBytes = Math.min(waitingBytes, Protocol.MAX_BLOCKS_BYTES);
                slowSeconds = 0;
            } else {
                dueBytes = Math.min(dueBytes, waitingBytes);
                slowSeconds++;
            }
            return slowSeconds;
        }
    }
}
