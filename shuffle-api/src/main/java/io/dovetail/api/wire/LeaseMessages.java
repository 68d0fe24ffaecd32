package io.dovetail.api.wire;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Leases;
import io.dovetail.api.SafeText;
import io.dovetail.api.TaggedFields;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.wire.BucketMessages.BucketOrder;
import io.dovetail.api.wire.BucketMessages.BucketReport;
import io.dovetail.api.wire.BucketMessages.BucketStatus;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * The heartbeat between a master and a worker. Its messages carry whole states instead of changes, so a lost, repeated
 * or late one does no harm, and a worker that was unreachable catches up with the next.
 */
public final class LeaseMessages {
    private LeaseMessages() {}

    /**
     * The partitions of an epoch that workers must keep: the {@code live} ones, and all from {@code next} on.
     *
     * @param isWorkerRestarting whether the master is waiting for a restarting worker, so that readers should too
     */
    public record LivePartitions(int next, RoaringBitmap live, boolean isWorkerRestarting) {
        public static LivePartitions all() {
            return new LivePartitions(0, new RoaringBitmap(), false);
        }

        public boolean contains(int partition) {
            return partition >= next || live.contains(partition);
        }

        void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out.writeInt(next), live);
            out.writeBoolean(isWorkerRestarting);
        }

        static LivePartitions read(ByteBuf in) {
            return new LivePartitions(in.readInt(), Encoders.readBitmap(in), in.readBoolean());
        }
    }

    /** Asks a worker to copy these partitions to {@code target}, unless that has them already. */
    public record CopyOrder(Endpoint target, RoaringBitmap partitions) {
        void writeTo(ByteBuf out) {
            Encoders.writeEndpoint(out, target);
            Encoders.writeBitmap(out, partitions);
        }

        static CopyOrder read(ByteBuf in) {
            return new CopyOrder(Encoders.readEndpoint(in), Encoders.readBitmap(in));
        }
    }

    /**
     * A master's lease on an epoch.
     *
     * @param fencingToken 0 for the master that created the epoch, and higher for each that adopts it; the highest wins
     * @param version grows with each lease of one master, so that a late one is ignored
     * @param renew false once the master has unregistered the job, and only sends its last releases
     * @param seenElsewhere for a draining worker, the partitions that the master has seen on serving workers
     */
    public record Lease(
            long epoch,
            long fencingToken,
            long version,
            long millis,
            boolean renew,
            LivePartitions livePartitions,
            List<CopyOrder> copyOrders,
            JobWorkerList workerList,
            int replicas,
            RoaringBitmap seenElsewhere) {
        public Lease {
            Leases.check(millis);
        }

        void writeTo(ByteBuf out) {
            out.writeLong(epoch).writeLong(fencingToken).writeLong(version).writeLong(millis);
            livePartitions.writeTo(out.writeBoolean(renew));
            Encoders.writeList(out, copyOrders, CopyOrder::writeTo);
            workerList.writeTo(out);
            Encoders.writeBitmap(out.writeInt(replicas), seenElsewhere);
        }

        static Lease read(ByteBuf in) {
            return new Lease(
                    in.readLong(),
                    in.readLong(),
                    in.readLong(),
                    in.readLong(),
                    in.readBoolean(),
                    LivePartitions.read(in),
                    Encoders.readList(in, CopyOrder::read),
                    JobWorkerList.read(in),
                    in.readInt(),
                    Encoders.readBitmap(in));
        }
    }

    /** Links an epoch to its job's newest one, whose quota it shares, and to the nonce it was derived from, or 0. */
    public record EpochOrigin(long epoch, long jobEpoch, long nonce) {
        void writeTo(ByteBuf out) {
            out.writeLong(epoch).writeLong(jobEpoch).writeLong(nonce);
        }

        static EpochOrigin read(ByteBuf in) {
            return new EpochOrigin(in.readLong(), in.readLong(), in.readLong());
        }
    }

    /** A master's leases on a worker, and other epochs to look for there. Answered by {@link HeartbeatResponse}. */
    public record Heartbeat(
            List<Lease> leases, List<Long> searchedEpochs, List<EpochOrigin> origins, List<BucketOrder> bucketOrders)
            implements Message {
        private static final int ORIGINS = 1;
        private static final int BUCKET_ORDERS = 2;
        private static final int MAX_LEASES = 16_384;

        /** A master leases an epoch again, with a higher fencing token, whenever it regains a job's leadership. */
        private static final int MAX_PER_EPOCH = 64;

        public Heartbeat(List<Lease> leases, List<Long> searchedEpochs, List<EpochOrigin> origins) {
            this(leases, searchedEpochs, origins, List.of());
        }

        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeList(out, leases, Lease::writeTo);
            Encoders.writeLongs(out, searchedEpochs);
            TaggedFields.write(out, ORIGINS, origins, EpochOrigin::writeTo);
            TaggedFields.write(out, BUCKET_ORDERS, bucketOrders, BucketOrder::writeTo);
        }

        static Heartbeat read(ByteBuf in) {
            List<Lease> leases = Encoders.readList(in, Lease::read);
            checkArgument(leases.size() <= MAX_LEASES, "a master is limited to %s leases on a worker", MAX_LEASES);
            Multiset<Long> epochs = HashMultiset.create();
            for (Lease lease : leases) {
                int earlier = epochs.add(lease.epoch(), 1);
                checkArgument(earlier < MAX_PER_EPOCH, "a master is limited to %s leases of one epoch", MAX_PER_EPOCH);
            }
            List<Long> searchedEpochs = Encoders.readLongs(in);
            TaggedFields rest = TaggedFields.read(in);
            return new Heartbeat(
                    leases,
                    searchedEpochs,
                    rest.list(ORIGINS, EpochOrigin::read),
                    rest.list(BUCKET_ORDERS, BucketOrder::read));
        }
    }

    /** A worker's open streams ({@code load}), its leases, and why it takes no partitions (empty if it does). */
    public record WorkerStatus(
            String unavailableReason, long freeBytes, int load, int leases, WorkerLocation location) {
        void writeTo(ByteBuf out) {
            Encoders.writeString(out, unavailableReason);
            location.writeTo(out.writeLong(freeBytes).writeInt(load).writeInt(leases));
        }

        static WorkerStatus read(ByteBuf in) {
            return new WorkerStatus(
                    Encoders.readLine(in), in.readLong(), in.readInt(), in.readInt(), WorkerLocation.read(in));
        }
    }

    /**
     * A worker's partitions of one epoch.
     *
     * @param fenced whether the master's lease was rejected, because a later master holds the epoch
     * @param dropped partitions that were committed and then found damaged, perhaps before any report named them
     */
    public record PartitionReport(
            long epoch, boolean fenced, RoaringBitmap committed, RoaringBitmap writing, RoaringBitmap dropped) {
        public static PartitionReport empty(long epoch, boolean fenced) {
            return new PartitionReport(epoch, fenced, new RoaringBitmap(), new RoaringBitmap(), new RoaringBitmap());
        }

        PartitionReport joinedWith(@Nullable BucketReport bucket) {
            return bucket == null
                    ? this
                    : new PartitionReport(
                            epoch,
                            fenced,
                            RoaringBitmap.or(committed, bucket.complete()),
                            writing,
                            RoaringBitmap.or(dropped, bucket.dropped()));
        }

        public long bitmapBytes() {
            return (long) committed.serializedSizeInBytes()
                    + writing.serializedSizeInBytes()
                    + dropped.serializedSizeInBytes();
        }

        void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out.writeLong(epoch).writeBoolean(fenced), committed);
            Encoders.writeBitmap(out, writing);
            Encoders.writeBitmap(out, dropped);
        }

        static PartitionReport read(ByteBuf in) {
            long epoch = in.readLong();
            boolean fenced = in.readBoolean();
            RoaringBitmap committed = Encoders.readBitmap(in);
            return new PartitionReport(epoch, fenced, committed, Encoders.readBitmap(in), Encoders.readBitmap(in));
        }
    }

    /**
     * The recent findings of an epoch's readers, which a worker forwards to the master.
     *
     * @param partitions those that readers have failed to get from any worker for the job's whole wait
     * @param available those on workers that the readers can reach, which must not be declared lost with the others
     */
    public record MissedPartitions(long epoch, RoaringBitmap partitions, RoaringBitmap available) {
        void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out.writeLong(epoch), partitions);
            Encoders.writeBitmap(out, available);
        }

        static MissedPartitions read(ByteBuf in) {
            return new MissedPartitions(in.readLong(), Encoders.readBitmap(in), Encoders.readBitmap(in));
        }
    }

    /** A write that recently failed because its job's own data had filled a disk or a quota. */
    public record Overflow(long epoch, int partition, String cause) {
        void writeTo(ByteBuf out) {
            Encoders.writeString(out.writeLong(epoch).writeInt(partition), cause);
        }

        static Overflow read(ByteBuf in) {
            return new Overflow(in.readLong(), in.readInt(), Encoders.readLine(in));
        }
    }

    /**
     * What holds up a task. The task sends it to a worker, which answers with Done and forwards it to the master.
     *
     * @param worker the address of the worker that is the cause, or empty if the task has none
     * @param millis how long the task had waited, or 0 for a refusal
     * @param ageMillis how long ago the task made this report
     */
    public record Delay(long epoch, Kind kind, String worker, String cause, long millis, long ageMillis)
            implements Message {
        private static final int MAX_TEXT_LENGTH = 400;

        /** The codes are never reused. */
        public enum Kind {
            READ_WAIT(0),
            WRITE_WAIT(1),
            QUOTA(2),
            NO_SPACE(3);

            private final int code;

            Kind(int code) {
                this.code = code;
            }

            public boolean isWait() {
                return this == READ_WAIT || this == WRITE_WAIT;
            }
        }

        public Delay {
            worker = SafeText.clip(worker, MAX_TEXT_LENGTH);
            cause = SafeText.clip(cause, MAX_TEXT_LENGTH);
            checkArgument(Math.min(millis, ageMillis) >= 0, "a delay is negative");
            millis = Math.min(millis, Leases.MAX.toMillis());
            ageMillis = Math.min(ageMillis, Leases.MAX.toMillis());
        }

        public Delay withAge(long age) {
            return new Delay(epoch, kind, worker, cause, millis, age);
        }

        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeString(out.writeLong(epoch).writeByte(kind.code), worker);
            Encoders.writeString(out, cause);
            out.writeLong(millis).writeLong(ageMillis);
        }

        static Delay read(ByteBuf in) {
            return new Delay(
                    in.readLong(),
                    Encoders.ofCode(in.readUnsignedByte(), Kind.values(), kind -> kind.code, "kind of delay"),
                    Encoders.readLine(in),
                    Encoders.readLine(in),
                    in.readLong(),
                    in.readLong());
        }
    }

    /** The most that a worker has stored of one result since its previous heartbeat response. */
    public record ResultBytes(long epoch, long result, long bytes) {
        void writeTo(ByteBuf out) {
            out.writeLong(epoch).writeLong(result).writeLong(bytes);
        }

        static ResultBytes read(ByteBuf in) {
            return new ResultBytes(in.readLong(), in.readLong(), in.readLong());
        }
    }

    /**
     * A worker's response to {@link Heartbeat}.
     *
     * @param unleased the searched epochs that have data on the worker but no recent lease
     * @param incomplete the epochs of which an unreadable disk may hold more than the worker reports
     * @param bucket empty if the worker has no object store
     */
    public record HeartbeatResponse(
            WorkerStatus status,
            List<PartitionReport> reports,
            List<Long> unleased,
            List<MissedPartitions> missed,
            List<Overflow> overflows,
            List<Long> incomplete,
            List<Delay> delays,
            List<ResultBytes> resultBytes,
            Optional<BucketStatus> bucket)
            implements Message {
        private static final int MISSED = 1;
        private static final int OVERFLOWS = 2;
        private static final int INCOMPLETE = 3;
        private static final int DELAYS = 4;
        private static final int RESULT_BYTES = 5;
        private static final int BUCKET = 6;

        public HeartbeatResponse(
                WorkerStatus status,
                List<PartitionReport> reports,
                List<Long> unleased,
                List<MissedPartitions> missed,
                List<Overflow> overflows,
                List<Long> incomplete) {
            this(status, reports, unleased, missed, overflows, incomplete, List.of(), List.of(), Optional.empty());
        }

        @Override
        public Message forPeer(long capabilities) {
            if (Capability.KNOWS_BUCKETS.isIn(capabilities)) {
                return this;
            }
            List<PartitionReport> joined = reportsWithBucket();
            return Capability.DIAGNOSES_JOBS.isIn(capabilities)
                    ? new HeartbeatResponse(
                            status,
                            joined,
                            unleased,
                            missed,
                            overflows,
                            incomplete,
                            delays,
                            resultBytes,
                            Optional.empty())
                    : new HeartbeatResponse(status, joined, unleased, missed, overflows, incomplete);
        }

        /** To an older master, what the worker can serve from its bucket counts as one of its replicas. */
        private List<PartitionReport> reportsWithBucket() {
            Map<Long, BucketReport> inBucket = bucket.map(BucketStatus::byEpoch).orElse(Map.of());
            return reports.stream()
                    .map(report -> report.fenced() ? report : report.joinedWith(inBucket.get(report.epoch())))
                    .toList();
        }

        @Override
        public void writeTo(ByteBuf out) {
            status.writeTo(out);
            Encoders.writeList(out, reports, PartitionReport::writeTo);
            Encoders.writeLongs(out, unleased);
            TaggedFields.write(out, MISSED, missed, MissedPartitions::writeTo);
            TaggedFields.write(out, OVERFLOWS, overflows, Overflow::writeTo);
            TaggedFields.write(out, INCOMPLETE, incomplete, (epoch, to) -> to.writeLong(epoch));
            TaggedFields.write(out, DELAYS, delays, Delay::writeTo);
            TaggedFields.write(out, RESULT_BYTES, resultBytes, ResultBytes::writeTo);
            TaggedFields.write(out, BUCKET, bucket.stream().toList(), BucketStatus::writeTo);
        }

        static HeartbeatResponse read(ByteBuf in) {
            WorkerStatus status = WorkerStatus.read(in);
            List<PartitionReport> reports = Encoders.readList(in, PartitionReport::read);
            List<Long> unleased = Encoders.readLongs(in);
            TaggedFields rest = TaggedFields.read(in);
            List<MissedPartitions> missed = rest.list(MISSED, MissedPartitions::read);
            List<Overflow> overflows = rest.list(OVERFLOWS, Overflow::read);
            List<Long> incomplete = rest.list(INCOMPLETE, ByteBuf::readLong);
            List<Delay> delays = rest.list(DELAYS, Delay::read);
            List<ResultBytes> resultBytes = rest.list(RESULT_BYTES, ResultBytes::read);
            Optional<BucketStatus> bucket = rest.first(BUCKET, BucketStatus::read);
            return new HeartbeatResponse(
                    status, reports, unleased, missed, overflows, incomplete, delays, resultBytes, bucket);
        }
    }
}
