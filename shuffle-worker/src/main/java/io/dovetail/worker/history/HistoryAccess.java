package io.dovetail.worker.history;

import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.cluster.RunId;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Limits what one caller may read and change of this worker's history. Other tenants' jobs appear not to exist. */
record HistoryAccess(Principal caller, PartitionStore store, JobArchive archive, Keys keys) {
    /** Stands for all epochs of other tenants, so that a worker's total is the same for every caller. */
    private static final long OTHERS = 0;

    /** Whether the caller may see the epoch, or the epoch is gone and only the size cache can tell its owner. */
    boolean coversEpoch(long id) {
        EpochCatalog held = store.epochFor(Principal.ADMIN, id);
        return held == null || caller.maySee(held.owner());
    }

    /** Chooses the record of the run, preferring the caller's own. */
    Optional<RunId> recordOf(long run, Optional<String> owner) {
        return visibleRecordsOf(run, owner).stream()
                .min(Comparator.<RunId, Boolean>comparing(id -> !id.tenant().equals(caller.name()))
                        .thenComparing(RunId::tenant));
    }

    private List<RunId> visibleRecordsOf(long run, Optional<String> owner) {
        List<RunId> records = archive.changeLog().recordsOf(run);
        return records.stream().filter(id -> covers(id.tenant(), owner)).toList();
    }

    private boolean covers(String actual, Optional<String> named) {
        return caller.maySee(actual) && named.map(actual::equals).orElse(true);
    }

    /** Returns the epochs that a release deletes here, which are those of its record's owner. */
    Set<Long> epochsOf(Release release) throws RefusedException {
        Set<Long> epochs = new HashSet<>();
        for (long id : release.epochs()) {
            EpochCatalog held = store.epochFor(Principal.ADMIN, id);
            if (held != null && covers(held.owner(), release.owner())) {
                checkOwnerIsCertain(release, id, held.owner());
                epochs.add(id);
            }
        }
        return epochs;
    }

    /** Returns the records that a release marks as expired here. */
    List<RunId> recordsOf(Release release) throws RefusedException {
        List<RunId> records = release.abandoned() ? visibleRecordsOf(release.run(), release.owner()) : List.of();
        for (RunId id : records) {
            checkOwnerIsCertain(release, id.run(), id.tenant());
        }
        return records;
    }

    /**
     * A worker of version 0.1.0 forwards a release with its own higher rights, and does not name the record's owner.
     * The owner can then be any tenant whose mark the epoch has.
     */
    private void checkOwnerIsCertain(Release release, long epoch, String owner) throws RefusedException {
        Predicate<String> alsoFits = name -> !name.equals(owner) && new Principal(name).hasMarkOn(epoch);
        boolean mayBeForwarded = release.owner().isEmpty() && !caller.isTenant();
        if (mayBeForwarded && keys.names().stream().anyMatch(alsoFits)) {
            String problem = "epoch " + Ids.format(epoch) + " fits more than one tenant, and the release does not say"
                    + " whose job it is; release the job through an upgraded worker";
            throw new RefusedException(Reason.DENIED, problem);
        }
    }

    List<StoredJob> visibleOf(List<StoredJob> storedJobs) {
        return storedJobs.stream()
                .filter(storedJob -> caller.maySee(storedJob.summary().tenant()))
                .toList();
    }

    Map<Long, Long> storedBytes() {
        Map<Long, Long> byEpoch = new HashMap<>();
        for (EpochCatalog epoch : store.epochs()) {
            byEpoch.merge(caller.maySee(epoch.owner()) ? epoch.id() : OTHERS, epoch.storedBytes(), Long::sum);
        }
        return byEpoch;
    }

    Map<Long, String> owners() {
        Map<Long, String> byEpoch = new HashMap<>();
        for (EpochCatalog epoch : store.epochs()) {
            String owner = epoch.owner();
            if (caller.maySee(owner)) {
                byEpoch.put(epoch.id(), owner);
            }
        }
        return byEpoch;
    }

    /**
     * Sets the record's tenant to the caller. A tenant may name only epochs with its mark, since a worker of version
     * 0.1.0 deletes all epochs that a released record names.
     */
    JobRecord asOwnedByCaller(JobRecord job) throws RefusedException {
        JobSummary summary = job.summary();
        boolean namesOwnEpochs =
                caller.hasMarkOn(summary.run()) && summary.epochs().stream().allMatch(caller::hasMarkOn);
        if (!caller.mayAdminister() && !namesOwnEpochs) {
            throw new RefusedException(
                    Reason.DENIED, "run " + Ids.format(summary.run()) + " does not belong to " + caller);
        }
        return job.withTenant(caller.name());
    }
}
