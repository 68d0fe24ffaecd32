package io.dovetail.api.wire;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.dovetail.api.SafeText;
import io.dovetail.api.wire.ControlMessages.Describe;
import io.dovetail.api.wire.ControlMessages.Described;
import io.dovetail.api.wire.ControlMessages.Heartbeat;
import io.dovetail.api.wire.ControlMessages.HeartbeatResponse;
import io.dovetail.api.wire.ControlMessages.Locate;
import io.dovetail.api.wire.ControlMessages.Located;
import io.dovetail.api.wire.DrainMessages.DiscardReplica;
import io.dovetail.api.wire.DrainMessages.ListReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.DrainMessages.UnregisterWorker;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.HistoryMessages.AnnouncePeers;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.GetSnapshot;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.Poll;
import io.dovetail.api.wire.HistoryMessages.Polled;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.HistoryMessages.Release;
import io.dovetail.api.wire.HistoryMessages.Released;
import io.dovetail.api.wire.HistoryMessages.SizesResponse;
import io.dovetail.api.wire.ReadMessages.Finished;
import io.dovetail.api.wire.ReadMessages.Missing;
import io.dovetail.api.wire.ReadMessages.Preparing;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.SessionMessages.Cancel;
import io.dovetail.api.wire.SessionMessages.Challenge;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.api.wire.SessionMessages.Hello;
import io.dovetail.api.wire.SessionMessages.Ping;
import io.dovetail.api.wire.SessionMessages.Proof;
import io.dovetail.api.wire.SessionMessages.Welcome;
import io.dovetail.api.wire.WriteMessages.Abort;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.dovetail.api.wire.WriteMessages.Move;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.api.wire.WriteMessages.Reserve;
import io.dovetail.api.wire.WriteMessages.Stored;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The number of each message on the wire. Numbers are never reused; 0 is a frame of blocks. */
public enum MessageType {
    HELLO(1, Hello.class, Hello::read),
    WELCOME(2, Welcome.class, Welcome::read),
    PING(3, Ping.class, in -> new Ping()),
    REFUSAL(4, ErrorResponse.class, ErrorResponse::read),
    CANCEL(5, Cancel.class, in -> new Cancel()),
    CREDIT(6, Credit.class, Credit::read),
    DONE(7, Done.class, in -> new Done()),
    CHALLENGE(8, Challenge.class, Challenge::read),
    PROOF(9, Proof.class, Proof::read),
    CHANGE_ID(10, ChangeId.class, ChangeId::read),

    OPEN(16, Open.class, Open::read),
    STORED(17, Stored.class, Stored::read),
    RESERVE(18, Reserve.class, Reserve::read),
    COMMIT(19, Commit.class, Commit::read),
    ABORT(20, Abort.class, Abort::read),
    MOVE(21, Move.class, in -> new Move()),

    READ(32, Read.class, Read::read),
    FINISHED(33, Finished.class, Finished::read),
    MISSING(34, Missing.class, Missing::read),
    PREPARING(35, Preparing.class, in -> new Preparing()),

    SYNC(48, Heartbeat.class, Heartbeat::read),
    REPORT(49, HeartbeatResponse.class, HeartbeatResponse::read),
    LOCATE(50, Locate.class, Locate::read),
    LOCATED(51, Located.class, Located::read),
    DESCRIBE(52, Describe.class, Describe::read),
    DESCRIBED(53, Described.class, Described::read),
    MEASURE(64, GetSizes.class, GetSizes::read),
    MEASURED(65, SizesResponse.class, SizesResponse::read),
    KEEP(66, PutJob.class, PutJob::read),
    RECALL(67, GetJob.class, GetJob::read),
    RECALLED(68, JobResponse.class, JobResponse::read),
    INTRODUCE(69, AnnouncePeers.class, AnnouncePeers::read),
    POLL(70, Poll.class, Poll::read),
    POLLED(71, Polled.class, Polled::read),
    RELEASE(72, Release.class, Release::read),
    RELEASED(73, Released.class, Released::read),
    RECALL_SNAPSHOT(74, GetSnapshot.class, GetSnapshot::read),

    NOTICE(96, WorkerStateChanged.class, WorkerStateChanged::read),
    WITHDRAW(97, DiscardReplica.class, in -> new DiscardReplica()),
    ENTRUST(98, TransferLease.class, TransferLease::read),
    CANVASS(99, ListReplicas.class, ListReplicas::read),
    CANVASSED(100, ReplicaList.class, ReplicaList::read),
    FAREWELL(101, UnregisterWorker.class, UnregisterWorker::read);

    private static final Map<Class<?>, MessageType> BY_CLASS =
            Maps.uniqueIndex(List.of(values()), type -> type.messageClass);
    private static final Map<Integer, MessageType> BY_CODE = Maps.uniqueIndex(List.of(values()), type -> type.code);

    private final int code;
    private final Class<? extends Message> messageClass;

    @SuppressWarnings("ImmutableEnumChecker") // The decoders are stateless.
    private final Function<ByteBuf, Message> decoder;

    MessageType(int code, Class<? extends Message> messageClass, Function<ByteBuf, Message> decoder) {
        this.code = code;
        this.messageClass = messageClass;
        this.decoder = decoder;
    }

    int code() {
        return code;
    }

    /** Whether a frame of this type renews leases or answers that. */
    static boolean isHeartbeat(int code) {
        return code == SYNC.code || code == REPORT.code;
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
