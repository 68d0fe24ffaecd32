package io.dovetail.api.wire;

import io.dovetail.api.Encoders;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.TaggedFields;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.netty.buffer.ByteBuf;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** Lookups of partitions, by a reader after a failure and by a recovering master. */
public final class LookupMessages {
    private LookupMessages() {}

    /**
     * A reader's lookup. The worker forwards the bitmaps to the master, and answers with {@link LocateResponse}.
     * {@code available} is sent only if something is missed.
     */
    public record Locate(long epoch, long workerListVersion, RoaringBitmap missed, RoaringBitmap available)
            implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeLong(epoch).writeLong(workerListVersion);
            if (!missed.isEmpty()) {
                Encoders.writeBitmap(out, missed);
                Encoders.writeBitmap(out, available);
            }
        }

        static Locate read(ByteBuf in) {
            long epoch = in.readLong();
            long workerListVersion = in.readLong();
            RoaringBitmap missed = in.isReadable() ? Encoders.readBitmap(in) : new RoaringBitmap();
            return new Locate(
                    epoch, workerListVersion, missed, missed.isEmpty() ? new RoaringBitmap() : Encoders.readBitmap(in));
        }
    }

    /**
     * A worker's partitions of an epoch, for a reader.
     *
     * @param livePartitions the master's latest list, from which a reader learns that a partition was declared lost
     * @param fencingToken that master's token, or the highest value if the worker sends none
     * @param inBucket the partitions that the worker can serve from its object store
     */
    public record LocateResponse(
            RoaringBitmap committed,
            LivePartitions livePartitions,
            JobWorkerList workerList,
            long fencingToken,
            RoaringBitmap inBucket)
            implements Message {
        private static final int IN_BUCKET = 1;

        public LocateResponse(
                RoaringBitmap committed, LivePartitions livePartitions, JobWorkerList workerList, long fencingToken) {
            this(committed, livePartitions, workerList, fencingToken, new RoaringBitmap());
        }

        /** Returns all that the worker can serve. */
        public RoaringBitmap readable() {
            return inBucket.isEmpty() ? committed : RoaringBitmap.or(committed, inBucket);
        }

        @Override
        public Message forPeer(long capabilities) {
            return Capability.KNOWS_BUCKETS.isIn(capabilities)
                    ? this
                    : new LocateResponse(readable(), livePartitions, workerList, fencingToken);
        }

        public LocateResponse withoutKnownWorkerList(Locate request) {
            return new LocateResponse(
                    committed,
                    livePartitions,
                    workerList.ifNewerThan(request.workerListVersion()),
                    fencingToken,
                    inBucket);
        }

        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out, committed);
            livePartitions.writeTo(out);
            workerList.writeTo(out);
            out.writeLong(fencingToken);
            TaggedFields.write(
                    out,
                    IN_BUCKET,
                    inBucket.isEmpty() ? List.of() : List.of(inBucket),
                    (numbers, to) -> Encoders.writeBitmap(to, numbers));
        }

        static LocateResponse read(ByteBuf in) {
            RoaringBitmap committed = Encoders.readBitmap(in);
            LivePartitions live = LivePartitions.read(in);
            JobWorkerList workerList = JobWorkerList.read(in);
            long fencingToken = in.isReadable() ? in.readLong() : Long.MAX_VALUE;
            RoaringBitmap inBucket =
                    TaggedFields.read(in).first(IN_BUCKET, Encoders::readBitmap).orElseGet(RoaringBitmap::new);
            return new LocateResponse(committed, live, workerList, fencingToken, inBucket);
        }
    }

    /**
     * Adopts epochs with a fencing token. Answered by any number of {@link DescribeResponse} messages, then Done.
     *
     * @param skipsBucket whether to leave out the object store, which other workers describe
     */
    public record Describe(List<Long> epochs, long fencingToken, boolean skipsBucket) implements Message {
        private static final int SKIPS_BUCKET = 1;

        public Describe(List<Long> epochs, long fencingToken) {
            this(epochs, fencingToken, false);
        }

        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeLongs(out, epochs);
            out.writeLong(fencingToken);
            TaggedFields.write(
                    out, SKIPS_BUCKET, skipsBucket ? List.of(true) : List.of(), (skips, to) -> to.writeBoolean(true));
        }

        static Describe read(ByteBuf in) {
            return new Describe(
                    Encoders.readLongs(in),
                    in.readLong(),
                    TaggedFields.read(in)
                            .first(SKIPS_BUCKET, ByteBuf::readBoolean)
                            .orElse(false));
        }
    }

    /** A committed partition, with its sizes still packed as {@link Encoders#writeSizes} does. */
    public record Description(long epoch, PartitionSpec spec, byte[] packedSizes) {
        void writeTo(ByteBuf out) {
            spec.writeTo(out.writeLong(epoch));
            Encoders.writeBytes(out, packedSizes);
        }

        static Description read(ByteBuf in) {
            Description read = new Description(in.readLong(), PartitionSpec.read(in), Encoders.readBytes(in));
            Encoders.checkSizes(read.packedSizes, read.spec.subpartitions());
            return read;
        }
    }

    /** {@code uploader} is 0 for partitions on a disk. For those in a bucket, it is equal if they may share objects. */
    public record DescribeResponse(List<Description> partitions, long uploader) implements Message {
        private static final int UPLOADER = 1;

        public DescribeResponse(List<Description> partitions) {
            this(partitions, 0);
        }

        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeList(out, partitions, Description::writeTo);
            TaggedFields.write(
                    out, UPLOADER, uploader == 0 ? List.of() : List.of(uploader), (id, to) -> to.writeLong(id));
        }

        static DescribeResponse read(ByteBuf in) {
            return new DescribeResponse(
                    Encoders.readList(in, Description::read),
                    TaggedFields.read(in).first(UPLOADER, ByteBuf::readLong).orElse(0L));
        }
    }
}
