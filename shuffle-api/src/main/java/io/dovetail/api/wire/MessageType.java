package io.dovetail.api.wire;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.dovetail.api.SafeText;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The number of each message on the wire. Numbers are never reused; 0 is a frame of blocks. */
public enum MessageType {
    HELLO(1, SessionMessages.Hello.class, SessionMessages.Hello::read),
    WELCOME(2, SessionMessages.Welcome.class, SessionMessages.Welcome::read),
    PING(3, SessionMessages.Ping.class, in -> new SessionMessages.Ping()),
    ERROR_RESPONSE(4, SessionMessages.ErrorResponse.class, SessionMessages.ErrorResponse::read),
    CANCEL(5, SessionMessages.Cancel.class, in -> new SessionMessages.Cancel()),
    CREDIT(6, SessionMessages.Credit.class, SessionMessages.Credit::read),
    DONE(7, SessionMessages.Done.class, in -> new SessionMessages.Done()),
    CHALLENGE(8, SessionMessages.Challenge.class, SessionMessages.Challenge::read),
    PROOF(9, SessionMessages.Proof.class, SessionMessages.Proof::read),
    CHANGE_ID(10, SessionMessages.ChangeId.class, SessionMessages.ChangeId::read),

    OPEN(16, WriteMessages.Open.class, WriteMessages.Open::read),
    STORED(17, WriteMessages.Stored.class, WriteMessages.Stored::read),
    RESERVE(18, WriteMessages.Reserve.class, WriteMessages.Reserve::read),
    COMMIT(19, WriteMessages.Commit.class, WriteMessages.Commit::read),
    ABORT(20, WriteMessages.Abort.class, WriteMessages.Abort::read),
    MOVE(21, WriteMessages.Move.class, in -> new WriteMessages.Move()),
    THROTTLED(22, WriteMessages.Throttled.class, WriteMessages.Throttled::read),

    READ(32, ReadMessages.Read.class, ReadMessages.Read::read),
    FINISHED(33, ReadMessages.Finished.class, ReadMessages.Finished::read),
    MISSING(34, ReadMessages.Missing.class, ReadMessages.Missing::read),
    PREPARING(35, ReadMessages.Preparing.class, in -> new ReadMessages.Preparing()),

    HEARTBEAT(48, LeaseMessages.Heartbeat.class, LeaseMessages.Heartbeat::read),
    HEARTBEAT_RESPONSE(49, LeaseMessages.HeartbeatResponse.class, LeaseMessages.HeartbeatResponse::read),
    LOCATE(50, LookupMessages.Locate.class, LookupMessages.Locate::read),
    LOCATE_RESPONSE(51, LookupMessages.LocateResponse.class, LookupMessages.LocateResponse::read),
    DESCRIBE(52, LookupMessages.Describe.class, LookupMessages.Describe::read),
    DESCRIBE_RESPONSE(53, LookupMessages.DescribeResponse.class, LookupMessages.DescribeResponse::read),
    DELAY(54, LeaseMessages.Delay.class, LeaseMessages.Delay::read),
    GET_SIZES(64, HistoryMessages.GetSizes.class, HistoryMessages.GetSizes::read),
    SIZES_RESPONSE(65, HistoryMessages.SizesResponse.class, HistoryMessages.SizesResponse::read),
    PUT_JOB(66, HistoryMessages.PutJob.class, HistoryMessages.PutJob::read),
    GET_JOB(67, HistoryMessages.GetJob.class, HistoryMessages.GetJob::read),
    JOB_RESPONSE(68, HistoryMessages.JobResponse.class, HistoryMessages.JobResponse::read),
    ANNOUNCE_PEERS(69, ClusterMessages.AnnouncePeers.class, ClusterMessages.AnnouncePeers::read),
    POLL(70, ClusterMessages.Poll.class, ClusterMessages.Poll::read),
    POLL_RESPONSE(71, ClusterMessages.PollResponse.class, ClusterMessages.PollResponse::read),
    RELEASE(72, ClusterMessages.Release.class, ClusterMessages.Release::read),
    RELEASE_RESPONSE(73, ClusterMessages.ReleaseResponse.class, ClusterMessages.ReleaseResponse::read),
    GET_SNAPSHOT(74, HistoryMessages.GetSnapshot.class, HistoryMessages.GetSnapshot::read),
    CHECK_BUCKET(75, BucketMessages.CheckBucket.class, in -> new BucketMessages.CheckBucket()),

    WORKER_STATE_CHANGED(96, DrainMessages.WorkerStateChanged.class, DrainMessages.WorkerStateChanged::read),
    DISCARD_REPLICA(97, DrainMessages.DiscardReplica.class, in -> new DrainMessages.DiscardReplica()),
    TRANSFER_LEASE(98, DrainMessages.TransferLease.class, DrainMessages.TransferLease::read),
    LIST_REPLICAS(99, DrainMessages.ListReplicas.class, DrainMessages.ListReplicas::read),
    REPLICA_LIST(100, DrainMessages.ReplicaList.class, DrainMessages.ReplicaList::read),
    UNREGISTER_WORKER(101, ClusterMessages.UnregisterWorker.class, ClusterMessages.UnregisterWorker::read),
    ANNOUNCE_STATE(102, StateMessages.AnnounceState.class, StateMessages.AnnounceState::read),
    ANNOUNCE_RESPONSE(103, StateMessages.AnnounceResponse.class, StateMessages.AnnounceResponse::read);

    private static final Map<Class<?>, MessageType> BY_CLASS =
            Maps.uniqueIndex(List.of(values()), type -> type.messageClass);
    private static final Map<Integer, MessageType> BY_CODE = Maps.uniqueIndex(List.of(values()), type -> type.code);

    final int code;
    private final Class<? extends Message> messageClass;

    @SuppressWarnings("ImmutableEnumChecker") // The decoders are stateless.
    private final Function<ByteBuf, Message> decoder;

    MessageType(int code, Class<? extends Message> messageClass, Function<ByteBuf, Message> decoder) {
        this.code = code;
        this.messageClass = messageClass;
        this.decoder = decoder;
    }

    static MessageType of(Message message) {
        return requireNonNull(BY_CLASS.get(message.getClass()));
    }

    public static Message decode(int code, ByteBuf body) throws ProtocolException {
        MessageType type = BY_CODE.get(code);
        if (type == null) {
            throw new ProtocolException("message type " + code + " is unknown");
        }
        try {
            return type.decoder.apply(body);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new ProtocolException(SafeText.asLine("a " + type + " message is malformed: " + e.getMessage()));
        }
    }
}
