package io.dovetail.master.core.config;

import static io.dovetail.master.core.config.DovetailOptions.BACKUP;
import static io.dovetail.master.core.config.DovetailOptions.COMPRESSION;
import static io.dovetail.master.core.config.DovetailOptions.ENABLED;
import static io.dovetail.master.core.config.DovetailOptions.FALLBACK;
import static io.dovetail.master.core.config.DovetailOptions.LEASE;
import static io.dovetail.master.core.config.DovetailOptions.REPLICAS;
import static io.dovetail.master.core.config.DovetailOptions.WORKER_WAIT;

import com.google.common.collect.ImmutableMap;
import io.dovetail.api.Durations;
import io.dovetail.api.block.Codec;
import io.dovetail.master.core.model.JobSettings;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;

/**
 * The settings that each job may choose for itself.
 *
 * @param enabled whether the job's data goes to the workers at all
 * @param fallback whether a result that no worker can take goes to the engine's own shuffle
 * @param backup whether workers upload every committed partition to their object store
 * @param lease how long workers keep a job's data without a heartbeat from its JobManager
 * @param workerWait how long the master and the tasks wait for an unreachable worker
 */
public record JobOptions(
        boolean enabled,
        boolean fallback,
        int replicas,
        boolean backup,
        Codec codec,
        Duration lease,
        Duration workerWait) {
    public JobSettings jobSettings() {
        return new JobSettings(replicas, codec, lease.toMillis(), workerWait.toMillis(), backup);
    }

    /** The values by key, as a user would write them. */
    public Map<String, String> toMap() {
        return ImmutableMap.of(
                ENABLED,
                String.valueOf(enabled),
                FALLBACK,
                String.valueOf(fallback),
                REPLICAS,
                String.valueOf(replicas),
                BACKUP,
                String.valueOf(backup),
                COMPRESSION,
                codec.name().toLowerCase(Locale.ROOT),
                LEASE,
                Durations.formatExactly(lease),
                WORKER_WAIT,
                Durations.formatExactly(workerWait));
    }
}
