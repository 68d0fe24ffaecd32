package io.dovetail.api.wire;

import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.KnownWorker;
import io.netty.buffer.ByteBuf;
import java.util.List;

/** What workers tell each other about their states, so that any of them can say why another does not answer. */
public final class StateMessages {
    private StateMessages() {}

    /**
     * A worker's state, as that worker stated it. A time of 0 is unknown or does not apply.
     *
     * @param incarnation differs for each start of the worker
     * @param version grows with each notice, and across starts as far as the worker's clock does
     * @param deadline the deadline of a drain, or the time until which jobs wait for a restart
     */
    public record StateNotice(
            long workerId,
            long incarnation,
            long version,
            WorkerState state,
            long since,
            long drainStart,
            long deadline,
            int httpPort) {
        /** Converts the times to a clock that is this far ahead of the sender's. */
        public StateNotice shift(long ahead) {
            return new StateNotice(
                    workerId,
                    incarnation,
                    version,
                    state,
                    shift(since, ahead),
                    shift(drainStart, ahead),
                    shift(deadline, ahead),
                    httpPort);
        }

        private static long shift(long time, long ahead) {
            return time == 0 ? 0 : time + ahead;
        }

        void writeTo(ByteBuf out) {
            out.writeLong(workerId).writeLong(incarnation).writeLong(version).writeByte(state.code);
            out.writeLong(since).writeLong(drainStart).writeLong(deadline).writeShort(httpPort);
        }

        static StateNotice read(ByteBuf in) {
            return new StateNotice(
                    in.readLong(),
                    in.readLong(),
                    in.readLong(),
                    WorkerState.of(in.readUnsignedByte()),
                    in.readLong(),
                    in.readLong(),
                    in.readLong(),
                    in.readUnsignedShort());
        }
    }

    /** What a drain has yet to copy. {@code obstacle} is empty unless the drain is blocked. */
    public record DrainProgress(long bytesLeft, int partitionsLeft, String obstacle) {
        public static final DrainProgress NONE = new DrainProgress(0, 0, "");

        /** Replaces the obstacle for a tenant, since it names a partition and perhaps its owner. */
        public static final String REDACTED_OBSTACLE = "it is held up, and 'dovetail drain' says why";

        public DrainProgress asSeenBy(Principal caller) {
            return obstacle.isEmpty() || caller.maySeeAll()
                    ? this
                    : new DrainProgress(bytesLeft, partitionsLeft, REDACTED_OBSTACLE);
        }

        void writeTo(ByteBuf out) {
            Encoders.writeString(out.writeLong(bytesLeft).writeInt(partitionsLeft), obstacle);
        }

        static DrainProgress read(ByteBuf in) {
            return new DrainProgress(in.readLong(), in.readInt(), Encoders.readLine(in));
        }
    }

    /** A worker's own state, and on request what it knows of the others. {@code time} is by the sender's clock. */
    public record StateReport(
            long time, StateNotice own, DrainProgress drain, List<KnownWorker> workers, List<StateNotice> others) {
        public StateReport withOthers(List<KnownWorker> known, List<StateNotice> notices) {
            return new StateReport(time, own, drain, known, notices);
        }

        void writeTo(ByteBuf out) {
            own.writeTo(out.writeLong(time));
            drain.writeTo(out);
            Encoders.writeList(out, workers, KnownWorker::writeTo);
            Encoders.writeList(out, others, StateNotice::writeTo);
        }

        static StateReport read(ByteBuf in) {
            return new StateReport(
                    in.readLong(),
                    StateNotice.read(in),
                    DrainProgress.read(in),
                    Encoders.readList(in, KnownWorker::read),
                    Encoders.readList(in, StateNotice::read));
        }
    }

    /**
     * A worker tells another of its state and its address. It needs {@link Capability#TRACKS_WORKER_STATES}, and is
     * answered by {@link AnnounceResponse}. {@code time} is by the sender's clock.
     */
    public record AnnounceState(long time, StateNotice notice, Endpoint endpoint, boolean withPeers)
            implements ControlRequest {
        @Override
        public void writeTo(ByteBuf out) {
            notice.writeTo(out.writeLong(time));
            Encoders.writeEndpoint(out, endpoint);
            out.writeBoolean(withPeers);
        }

        static AnnounceState read(ByteBuf in) {
            return new AnnounceState(in.readLong(), StateNotice.read(in), Encoders.readEndpoint(in), in.readBoolean());
        }
    }

    /** {@code problem} is empty, or says why the receiver cannot reach the announcing worker. */
    public record AnnounceResponse(String problem, StateReport report) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeString(out, problem);
            report.writeTo(out);
        }

        static AnnounceResponse read(ByteBuf in) {
            return new AnnounceResponse(Encoders.readLine(in), StateReport.read(in));
        }
    }
}
