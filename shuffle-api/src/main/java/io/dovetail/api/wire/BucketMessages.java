package io.dovetail.api.wire;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/** What masters, readers and operators exchange with a worker about its object store. */
public final class BucketMessages {
    private BucketMessages() {}

    /**
     * A master's orders for the epoch of one of its leases.
     *
     * @param backup whether the job wants its committed partitions uploaded
     * @param assigned with several replicas, the partitions that this worker is the one to upload
     * @param listVersion unless 0, the worker lists the epoch's uploads again whenever this changes
     */
    public record BucketOrder(long epoch, long fencingToken, boolean backup, RoaringBitmap assigned, int listVersion) {
        void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out.writeLong(epoch).writeLong(fencingToken).writeBoolean(backup), assigned);
            out.writeInt(listVersion);
        }

        static BucketOrder read(ByteBuf in) {
            return new BucketOrder(
                    in.readLong(), in.readLong(), in.readBoolean(), Encoders.readBitmap(in), in.readInt());
        }
    }

    /**
     * What a worker knows its bucket to have of one epoch.
     *
     * @param isCurrent whether the worker has listed the epoch's uploads within {@link #CURRENT_MILLIS}
     * @param complete the partitions that can be read from the bucket
     * @param partial those of which it has only some blocks
     * @param dropped those that were complete until an object proved missing or damaged
     */
    public record BucketReport(
            long epoch, boolean isCurrent, RoaringBitmap complete, RoaringBitmap partial, RoaringBitmap dropped) {
        public static final long CURRENT_MILLIS = 10_000;

        public static BucketReport empty(long epoch) {
            return new BucketReport(epoch, false, new RoaringBitmap(), new RoaringBitmap(), new RoaringBitmap());
        }

        public boolean isEmpty() {
            return !isCurrent && complete.isEmpty() && partial.isEmpty() && dropped.isEmpty();
        }

        public long bitmapBytes() {
            return (long) complete.serializedSizeInBytes()
                    + partial.serializedSizeInBytes()
                    + dropped.serializedSizeInBytes();
        }

        void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out.writeLong(epoch).writeBoolean(isCurrent), complete);
            Encoders.writeBitmap(out, partial);
            Encoders.writeBitmap(out, dropped);
        }

        static BucketReport read(ByteBuf in) {
            return new BucketReport(
                    in.readLong(),
                    in.readBoolean(),
                    Encoders.readBitmap(in),
                    Encoders.readBitmap(in),
                    Encoders.readBitmap(in));
        }
    }

    /** A worker's bucket and prefix, with a report for each leased epoch of which it knows anything. */
    public record BucketStatus(String url, List<BucketReport> reports) {
        public Map<Long, BucketReport> byEpoch() {
            Map<Long, BucketReport> byEpoch = new HashMap<>();
            reports.forEach(report -> byEpoch.put(report.epoch(), report));
            return byEpoch;
        }

        void writeTo(ByteBuf out) {
            Encoders.writeString(out, url);
            Encoders.writeList(out, reports, BucketReport::writeTo);
        }

        static BucketStatus read(ByteBuf in) {
            return new BucketStatus(Encoders.readLine(in), Encoders.readList(in, BucketReport::read));
        }
    }

    /** Has the worker write, list, read and delete an object. Answered by Done. */
    public record CheckBucket() implements ControlRequest {}
}
