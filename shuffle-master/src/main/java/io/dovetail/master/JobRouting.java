package io.dovetail.master;

import io.dovetail.api.BadSettingException;
import io.dovetail.api.client.JobCannotRunException;
import io.dovetail.api.history.EventType;
import io.dovetail.master.core.config.JobOptions;
import io.dovetail.master.core.history.JobRecorder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.jobgraph.IntermediateDataSetID;
import org.apache.flink.runtime.shuffle.PartitionDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * Works out one job's settings, decides for each of its partitions whether the workers are asked, and records why data
 * stays on the TaskManagers. For the JobMaster's main thread.
 */
final class JobRouting {
    enum Route {
        WORKERS,
        WORKERS_OR_LOCAL,
        LOCAL
    }

    /** The cluster's, if the job's own are bad. */
    final JobOptions options;

    private final boolean isBatch;
    private final boolean hasLocalHybridShuffle;
    private final List<String> ignoredKeys;
    private final @Nullable String badSetting;
    private final Set<IntermediateDataSetID> fallenBack = ConcurrentHashMap.newKeySet();
    private final Set<String> reported = ConcurrentHashMap.newKeySet();
    private volatile boolean needsWorkers;

    JobRouting(DovetailShuffleMaster cluster, Optional<JobMasterAccess.Plan> plan) {
        Map<String, String> own = plan.map(JobMasterAccess.Plan::settings).orElse(Map.of());
        isBatch = plan.map(JobMasterAccess.Plan::isBatch).orElse(false);
        hasLocalHybridShuffle = cluster.hasLocalHybridShuffle;
        ignoredKeys = cluster.jobOptions.ignoredKeys(own);
        JobOptions resolved;
        String problem = null;
        try {
            resolved = cluster.jobOptions.resolve(own);
        } catch (BadSettingException e) {
            // An exception from the registration of a job would stop the JobManager, with all its jobs.
            resolved = cluster.jobOptions.resolve(Map.of());
            problem = e.getMessage() + " Correct it among the job's settings, or in its client's config.yaml.";
        }
        options = resolved;
        badSetting = problem;
    }

    void recordSettings(JobRecorder recorder) {
        // The values are left out, since one may be a secret.
        ignoredKeys.forEach(key -> recorder.onEvent(
                EventType.SETTING,
                "The job's own " + key + " differs from the cluster's, and is ignored. Only the cluster may set it."));
        if (badSetting == null) {
            recorder.onSettings(options.toMap());
        } else {
            recorder.onEvent(EventType.SETTING, badSetting);
        }
    }

    /** False for the exchanges of a streaming job, which Dovetail neither takes nor records. */
    boolean concerns(ResultPartitionType type) {
        return isBatch || ExchangeRouting.mayGoToWorkers(type);
    }

    Route route(PartitionDescriptor partition, JobRecorder recorder) throws JobCannotRunException {
        ResultPartitionType type = partition.getPartitionType();
        if (badSetting != null) {
            throw new JobCannotRunException(badSetting);
        }
        if (!options.enabled()) {
            reportOnce(
                    recorder,
                    EventType.LOCAL,
                    "All data stays on the TaskManagers, because dovetail.enabled is false.");
            return Route.LOCAL;
        }
        if (!ExchangeRouting.mayGoToWorkers(type)) {
            reportOnce(
                    recorder,
                    EventType.LOCAL,
                    "Some data stays on the TaskManagers, because " + ExchangeRouting.whyLocal(type));
            return Route.LOCAL;
        }
        if (options.fallback() && type.isHybridResultPartition() && !hasLocalHybridShuffle) {
            reportOnce(
                    recorder,
                    EventType.SETTING,
                    "Hybrid exchanges cannot fall back, because Flink sets up its own hybrid shuffle only if the cluster's execution.batch-shuffle-mode is hybrid.");
            needsWorkers = true;
            return Route.WORKERS;
        }
        if (fallenBack.contains(partition.getResultId())) {
            return Route.LOCAL;
        }
        return options.fallback() ? Route.WORKERS_OR_LOCAL : Route.WORKERS;
    }

    /** Whether all of the job's results so far could be made again without any worker. */
    boolean canFallBack() {
        return options.fallback() && !needsWorkers;
    }

    /** Sends the rest of the result to Flink's own shuffle. Returns false if that had been done. */
    boolean fallBack(IntermediateDataSetID result) {
        return fallenBack.add(result);
    }

    private void reportOnce(JobRecorder recorder, EventType type, String message) {
        if (reported.add(message)) {
            recorder.onEvent(type, message);
        }
    }
}
