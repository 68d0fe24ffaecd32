package io.dovetail.api.history;

import io.dovetail.api.Encoders;
import io.dovetail.api.WorkerLocation;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A worker's state. {@code unavailableReason} is empty if it takes partitions, and {@code storedBytes} is by epoch.
 * {@code objectStore} is not part of this record's encoding, since older workers expect other fields after that.
 */
public record WorkerInfo(
        long id,
        long time,
        long startTime,
        int httpPort,
        WorkerLocation location,
        String unavailableReason,
        long bytesWritten,
        long bytesRead,
        int partitions,
        int openStreams,
        List<DiskInfo> disks,
        Map<Long, Long> storedBytes,
        Optional<ObjectStoreInfo> objectStore) {

    public record DiskInfo(String path, long capacityBytes, long freeBytes, String unavailableReason) {
        /** Returns the reason of a disk that works and has no space. */
        public static String full(String path) {
            return path + " is full";
        }

        /** Whether the disk cannot be read or written, or has stalled. */
        public boolean hasFailed() {
            return !unavailableReason.isEmpty() && !unavailableReason.equals(full(path));
        }

        /** Returns one of {@code count} parts, which add up to the whole. */
        public DiskInfo share(int index, int count) {
            return new DiskInfo(path, (capacityBytes + index) / count, (freeBytes + index) / count, unavailableReason);
        }

        void writeTo(ByteBuf out) {
            Encoders.writeString(out, path);
            Encoders.writeString(out.writeLong(capacityBytes).writeLong(freeBytes), unavailableReason);
        }

        static DiskInfo read(ByteBuf in) {
            return new DiskInfo(Encoders.readString(in), in.readLong(), in.readLong(), Encoders.readString(in));
        }
    }

    /** Converts the times to a clock that is {@code millis} ahead. */
    public WorkerInfo shift(long millis) {
        return new WorkerInfo(
                id,
                time + millis,
                startTime + millis,
                httpPort,
                location,
                unavailableReason,
                bytesWritten,
                bytesRead,
                partitions,
                openStreams,
                disks,
                storedBytes,
                objectStore);
    }

    public WorkerInfo with(Optional<ObjectStoreInfo> store) {
        return new WorkerInfo(
                id,
                time,
                startTime,
                httpPort,
                location,
                unavailableReason,
                bytesWritten,
                bytesRead,
                partitions,
                openStreams,
                disks,
                storedBytes,
                store);
    }

    private Stream<DiskInfo> workingDisks() {
        return disks.stream().filter(disk -> !disk.hasFailed());
    }

    public long capacityBytes() {
        return workingDisks().mapToLong(DiskInfo::capacityBytes).sum();
    }

    public long freeBytes() {
        return workingDisks().mapToLong(DiskInfo::freeBytes).sum();
    }

    public long totalStoredBytes() {
        return storedBytes.values().stream().mapToLong(Long::longValue).sum();
    }

    public void writeTo(ByteBuf out) {
        location.writeTo(out.writeLong(id).writeLong(time).writeLong(startTime).writeShort(httpPort));
        Encoders.writeString(out, unavailableReason);
        out.writeLong(bytesWritten).writeLong(bytesRead).writeInt(partitions).writeInt(openStreams);
        Encoders.writeList(out, disks, DiskInfo::writeTo);
        Encoders.writeMap(out, storedBytes, ByteBuf::writeLong, ByteBuf::writeLong);
    }

    public static WorkerInfo read(ByteBuf in) {
        return new WorkerInfo(
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readUnsignedShort(),
                WorkerLocation.read(in),
                Encoders.readString(in),
                in.readLong(),
                in.readLong(),
                in.readInt(),
                in.readInt(),
                Encoders.readList(in, DiskInfo::read),
                Encoders.readMap(in, ByteBuf::readLong, ByteBuf::readLong),
                Optional.empty());
    }
}
