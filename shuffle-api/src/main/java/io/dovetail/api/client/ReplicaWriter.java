package io.dovetail.api.client;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.DrainMessages.DiscardReplica;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.dovetail.api.wire.WriteMessages.Move;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.api.wire.WriteMessages.Stored;
import io.dovetail.api.wire.WriteMessages.Throttled;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import org.jspecify.annotations.Nullable;

/** The write stream of one replica, which gets missed blocks from a {@link ReplicaCatchUp}. Confined to the loop. */
final class ReplicaWriter implements StreamHandler, WriteCredit.Output {
    /** Longer than a worker takes to notice its own stalled disk. */
    static final long STALL_MILLIS = 45_000;

    private static final String NO_PROGRESS = "it has stored nothing more";

    /** How long the producer waits for a worker that this client has recently failed to reach. */
    private static final long SUSPECT_MILLIS = 500;

    /** After this many rounds of catching up, the producer is held back so that the next round is the last. */
    private static final int ROUNDS_IN_BACKGROUND = 2;

    final Endpoint endpoint;
    private final ReplicaSet replicas;
    private final UnackedFrames unacked;

    private final WriteCredit credit;

    private @Nullable Connection connection;
    private Connection.@Nullable Stream stream;
    private @Nullable ReplicaCatchUp catchUp;
    private boolean suspect;
    private boolean opened;
    private boolean blocksProducer;
    private boolean commitSent;
    private boolean committed;
    private boolean ended;
    private boolean lowOnSpace;
    private String waitReason = NO_PROGRESS;
    private String bucketProblem = "";
    private int offered;
    private int stored;
    private int catchUpRounds;
    private long stalledMillis;

    ReplicaWriter(ReplicaSet replicas, Endpoint endpoint, boolean blocksProducer) {
        this.credit = new WriteCredit(replicas.client.loop(), this);
        this.replicas = replicas;
        this.unacked = replicas.unacked;
        this.endpoint = endpoint;
        this.blocksProducer = blocksProducer;
    }

    void start(Open open) {
        suspect = replicas.client.health.isSuspect(endpoint);
        replicas.client.connect(endpoint, ready -> onConnected(ready, open), this::onFailure);
    }

    private void onConnected(Connection ready, Open open) {
        if (replicas.usesWorker(ready)) {
            onFailure(new IOException("another address of a worker that has a replica"));
        } else if (!ended) {
            connection = ready;
            stream = ready.open(open, this);
            unacked.onRoundTrip(ready.roundTripMillis());
            replicas.advance();
        }
    }

    boolean isOn(Connection other) {
        return connection != null
                && connection.workerId() == other.workerId()
                && connection.incarnation() == other.incarnation();
    }

    int stored() {
        return stored;
    }

    /** Whether frames are kept until this replica has stored them, and the commit waits for it. */
    boolean blocksProducer() {
        return blocksProducer;
    }

    /** Whether this replica and the unacknowledged frames together have every block. */
    boolean isInSync() {
        return opened && stored >= unacked.start();
    }

    WorkerState workerState() {
        return connection == null
                ? WorkerState.SERVING
                : connection.announcedState().state();
    }

    boolean stays() {
        return workerState() == WorkerState.SERVING && !lowOnSpace;
    }

    /** What to report while the producer waits for this replica. */
    String waitReason() {
        return waitReason;
    }

    String whyLowOnSpace() {
        return "its disk is filling up" + (bucketProblem.isEmpty() ? "" : ", and it " + bucketProblem);
    }

    boolean isLowOnSpace() {
        return lowOnSpace;
    }

    /** Ends the stream and has the worker drop the replica. Returns false instead if the commit was already sent. */
    boolean discard() {
        if (!commitSent) {
            requireNonNull(stream).send(new DiscardReplica());
            end();
        }
        return !commitSent;
    }

    boolean isCommitted() {
        return committed;
    }

    /** Takes the next possible step: catching up, offering new frames, or sending the commit. */
    void advance(@Nullable Commit commit) {
        if (stream == null || ended || committed || catchUp != null) {
            return;
        }
        if (!opened) {
            // A worker skips blocks that it already has, so frames that are kept for it need not wait for its answer.
            if (unacked.start() == 0 && blocksProducer && !suspect) {
                offerNewFrames();
            }
            return;
        }
        if (offered < unacked.start()) {
            catchUp();
            return;
        }
        blocksProducer = true;
        offerNewFrames();
        if (commit != null && credit.hasSentAll() && !commitSent) {
            commitSent = true;
            requireNonNull(stream).send(commit);
        }
    }

    private void offerNewFrames() {
        for (UnackedFrames.Frame next = unacked.frameFrom(offered); next != null; next = unacked.frameFrom(offered)) {
            offer(new UnackedFrames.Frame(next.bytes().retainedDuplicate(), next.end()));
        }
    }

    private void catchUp() {
        ReplicaWriter source = replicas.replicaInSync();
        if (source == null) {
            onFailure(new RefusedException(Reason.UNAVAILABLE, "it lacks blocks that were already sent"));
            return;
        }
        blocksProducer = ++catchUpRounds > ROUNDS_IN_BACKGROUND || replicas.isLowOnSpace();
        catchUp = new ReplicaCatchUp(this, replicas.job.epoch(), replicas.spec, offered);
        catchUp.start(requireNonNull(source.connection));
    }

    void onCaughtUp() {
        catchUp = null;
        replicas.advance();
    }

    /** Takes over the frame's reference. */
    void offer(UnackedFrames.Frame frame) {
        offered = frame.end();
        credit.offer(frame.bytes());
    }

    @Override
    public void onMessage(Message message) throws ProtocolException {
        stalledMillis = 0;
        if (message instanceof Stored progress) {
            if (opened && progress.blocks() > stored) {
                waitReason = NO_PROGRESS;
                replicas.onProgress();
            }

            opened = true;
            stored = Math.max(stored, progress.blocks());
            offered = Math.max(offered, stored);
        } else if (message instanceof Credit granted) {
            credit.onCredit(granted);
        } else if (message instanceof Throttled throttled) {
            waitReason = throttled.problem().isEmpty() ? "it is moving data to its object store" : throttled.problem();
            bucketProblem = throttled.problem();
            replicas.onThrottled(this, throttled.problem());
        } else if (message instanceof Move) {
            lowOnSpace = true;
            replicas.onLowOnSpace();
        } else if (message instanceof Done && commitSent) {
            committed = true;
            // The commit covers every frame, whether or not the worker confirmed each.
            stored = offered;
            credit.close();
        } else {
            throw new ProtocolException(
                    "the worker sent an unexpected " + message.getClass().getSimpleName());
        }
        replicas.advance();
    }

    void tick(long millis) {
        boolean waiting = !committed && (!opened || stored < offered || commitSent || catchUp != null);
        stalledMillis = waiting ? stalledMillis + millis : 0;
        if (suspect && !opened && stalledMillis >= SUSPECT_MILLIS) {
            blocksProducer = false;
        }
        if (stalledMillis > STALL_MILLIS) {
            onFailure(new SocketTimeoutException("no progress for " + STALL_MILLIS / 1000 + " s"));
        }
    }

    @Override
    public void onFailure(Throwable cause) {
        if (!ended) {
            end();
            replicas.onReplicaFailed(this, cause);
        }
    }

    void end() {
        ended = true;
        if (stream != null) {
            stream.cancel();
        }
        if (catchUp != null) {
            catchUp.cancel();
        }
        credit.close();
    }

    @Override
    public void send(Message message) {
        requireNonNull(stream).send(message);
    }

    @Override
    public void sendFrame(ByteBuf frame) {
        int length = frame.readableBytes();
        requireNonNull(stream).sendBlocks(frame);
        if (catchUp != null) {
            catchUp.onForwarded(length);
        }
    }

    @Override
    public boolean producerWaits() {
        return catchUp == null && unacked.isFull();
    }
}
