package io.dovetail.api.history;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import java.util.Map;

/**
 * A worker's use of its object store. The counts run from the worker's start.
 *
 * @param problem why the last request failed, or empty
 * @param storedBytes the bytes in the bucket that this worker knows of, by the id of their uploader. Several workers may
 *     know the same uploads, and the ids keep a sum from counting them twice.
 * @param backupLagBytes the bytes of committed partitions that this worker has yet to upload for a backup
 * @param backupLagMillis how long the oldest of those has waited
 */
public record ObjectStoreInfo(
        String url,
        String problem,
        Map<Long, Long> storedBytes,
        long bytesUploaded,
        long bytesDownloaded,
        long requests,
        long errors,
        long backupLagBytes,
        long backupLagMillis) {

    public long totalStoredBytes() {
        return storedBytes.values().stream().mapToLong(Long::longValue).sum();
    }

    public void writeTo(ByteBuf out) {
        Encoders.writeString(out, url);
        Encoders.writeString(out, problem);
        Encoders.writeMap(out, storedBytes, ByteBuf::writeLong, ByteBuf::writeLong);
        out.writeLong(bytesUploaded)
                .writeLong(bytesDownloaded)
                .writeLong(requests)
                .writeLong(errors);
        out.writeLong(backupLagBytes).writeLong(backupLagMillis);
    }

    public static ObjectStoreInfo read(ByteBuf in) {
        return new ObjectStoreInfo(
                Encoders.readLine(in),
                Encoders.readLine(in),
                Encoders.readMap(in, ByteBuf::readLong, ByteBuf::readLong),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong());
    }
}
