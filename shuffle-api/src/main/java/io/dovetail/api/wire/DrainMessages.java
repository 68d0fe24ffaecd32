package io.dovetail.api.wire;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Encoders;
import io.dovetail.api.Leases;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.netty.buffer.ByteBuf;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/** The messages for draining and restarting a worker. */
public final class DrainMessages {
    public static final Duration MAX_RESTART_WAIT = Duration.ofDays(1);

    private DrainMessages() {}

    /** Sent to each client on stream 0. A restarting worker asks the client to wait {@code waitMillis} for it. */
    public record WorkerStateChanged(WorkerState state, long waitMillis) implements Message {
        /** The state that a client assumes until the worker announces another. */
        public static final WorkerStateChanged SERVING = new WorkerStateChanged(WorkerState.SERVING, 0);

        public WorkerStateChanged {
            boolean isInRange = waitMillis >= 0 && waitMillis <= MAX_RESTART_WAIT.toMillis();
            checkArgument(isInRange, "a wait of %s ms is not within a day", waitMillis);
        }

        @Override
        public void writeTo(ByteBuf out) {
            out.writeByte(state.code).writeLong(waitMillis);
        }

        static WorkerStateChanged read(ByteBuf in) {
            return new WorkerStateChanged(WorkerState.of(in.readUnsignedByte()), in.readLong());
        }
    }

    /** Ends a write stream whose partition continues on other workers. The worker drops its unfinished replica. */
    public record DiscardReplica() implements Message {}

    /** A worker's view of an epoch's lease, which it transfers along with the data. */
    public record LeaseState(
            long fencingToken,
            long leaseMillis,
            long millisLeft,
            int replicas,
            LivePartitions livePartitions,
            JobWorkerList workerList) {
        public LeaseState {
            Leases.check(leaseMillis);
            checkArgument(millisLeft <= leaseMillis, "%s ms are more than the lease", millisLeft);
        }

        void writeTo(ByteBuf out) {
            out.writeLong(fencingToken).writeLong(leaseMillis).writeLong(millisLeft);
            livePartitions.writeTo(out.writeInt(replicas));
            workerList.writeTo(out);
        }

        static LeaseState read(ByteBuf in) {
            long token = in.readLong();
            long leaseMillis = in.readLong();
            long millisLeft = in.readLong();
            return new LeaseState(
                    token, leaseMillis, millisLeft, in.readInt(), LivePartitions.read(in), JobWorkerList.read(in));
        }
    }

    /** Precedes data that moves to another worker, in case the master is unreachable. Answered by Done. */
    public record TransferLease(long epoch, LeaseState lease) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            lease.writeTo(out.writeLong(epoch));
        }

        static TransferLease read(ByteBuf in) {
            return new TransferLease(in.readLong(), LeaseState.read(in));
        }
    }

    /** Lists the replicas of these epochs and of any with open writes. Answered by {@link ReplicaList}. */
    public record ListReplicas(List<Long> epochs) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeLongs(out, epochs);
        }

        static ListReplicas read(ByteBuf in) {
            return new ListReplicas(Encoders.readLongs(in));
        }
    }

    /** An epoch's replicas on a worker, whether the master was recently in contact, and each open write's bytes. */
    public record EpochReplicas(
            long epoch, LeaseState lease, boolean hasMaster, RoaringBitmap committed, Map<Integer, Long> writing) {
        void writeTo(ByteBuf out) {
            lease.writeTo(out.writeLong(epoch));
            Encoders.writeBitmap(out.writeBoolean(hasMaster), committed);
            Encoders.writeMap(out, writing, ByteBuf::writeInt, ByteBuf::writeLong);
        }

        static EpochReplicas read(ByteBuf in) {
            return new EpochReplicas(
                    in.readLong(),
                    LeaseState.read(in),
                    in.readBoolean(),
                    Encoders.readBitmap(in),
                    Encoders.readMap(in, ByteBuf::readInt, ByteBuf::readLong));
        }
    }

    public record ReplicaList(long workerId, WorkerState state, WorkerStatus status, List<EpochReplicas> replicas)
            implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            status.writeTo(out.writeLong(workerId).writeByte(state.code));
            Encoders.writeList(out, replicas, EpochReplicas::writeTo);
        }

        static ReplicaList read(ByteBuf in) {
            long workerId = in.readLong();
            WorkerState state = WorkerState.of(in.readUnsignedByte());
            return new ReplicaList(workerId, state, WorkerStatus.read(in), Encoders.readList(in, EpochReplicas::read));
        }
    }
}
