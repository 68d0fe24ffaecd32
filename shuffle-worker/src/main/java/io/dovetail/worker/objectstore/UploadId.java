package io.dovetail.worker.objectstore;

import io.dovetail.api.Ids;

/** Names an upload. A worker draws a random {@code uploader} for each epoch, and counts its uploads of that. */
public record UploadId(long uploader, int sequence) implements Comparable<UploadId> {
    @Override
    public int compareTo(UploadId other) {
        return uploader != other.uploader
                ? Long.compare(uploader, other.uploader)
                : Integer.compare(sequence, other.sequence);
    }

    /** What an upload's checksums are XORed with, so that intact bytes of another upload fail them. */
    int checksumSeed() {
        return Long.hashCode(uploader) ^ (sequence * 1_000_003);
    }

    @Override
    public String toString() {
        return Ids.format(uploader) + "-" + sequence;
    }
}
