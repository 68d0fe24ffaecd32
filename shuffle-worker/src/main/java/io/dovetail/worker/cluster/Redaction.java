package io.dovetail.worker.cluster;

import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.ObjectStoreInfo;
import io.dovetail.api.history.WorkerInfo;
import java.util.Optional;

/** Keeps an object store's problem from tenants, since it may name a file or an object of another tenant's epoch. */
public final class Redaction {
    private static final String PROBLEM = "cannot use the object store, and an admin's 'dovetail status' says why";

    private Redaction() {}

    public static WorkerInfo asSeenBy(Principal caller, WorkerInfo info) {
        ObjectStoreInfo store = info.objectStore().orElse(null);
        if (store == null || store.problem().isEmpty() || caller.maySeeAll()) {
            return info;
        }
        ObjectStoreInfo redacted = new ObjectStoreInfo(
                store.url(),
                PROBLEM,
                store.storedBytes(),
                store.bytesUploaded(),
                store.bytesDownloaded(),
                store.requests(),
                store.errors(),
                store.backupLagBytes(),
                store.backupLagMillis());
        return new WorkerInfo(
                info.id(),
                info.time(),
                info.startTime(),
                info.httpPort(),
                info.location(),
                // A worker whose disks are full quotes the problem here.
                info.unavailableReason().replace(store.problem(), PROBLEM),
                info.bytesWritten(),
                info.bytesRead(),
                info.partitions(),
                info.openStreams(),
                info.disks(),
                info.storedBytes(),
                Optional.of(redacted));
    }
}
