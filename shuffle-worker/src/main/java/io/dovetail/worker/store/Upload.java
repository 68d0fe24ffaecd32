package io.dovetail.worker.store;

import io.dovetail.api.Ids;
import io.dovetail.worker.objectstore.EpochKeys;
import io.dovetail.worker.objectstore.Marker;
import io.dovetail.worker.objectstore.UploadId;

/** An upload whose marker is in the bucket. Thread-safe. */
final class Upload {
    final EpochKeys keys;
    final Marker marker;

    /** False if the worker has it from a listing. */
    final boolean isOwn;

    /** True once the worker has no further use for it, so that its cached chunks can go. */
    volatile boolean isGone;

    /** How many of its pieces belong to partitions that are not released. Guarded by the catalog's lock. */
    int wantedPieces;

    Upload(EpochKeys keys, Marker marker, boolean isOwn) {
        this.isOwn = isOwn;
        this.keys = keys;
        this.marker = marker;
    }

    UploadId id() {
        return marker.id();
    }

    @Override
    public String toString() {
        return "upload " + id() + " of epoch " + Ids.format(keys.epoch());
    }
}
