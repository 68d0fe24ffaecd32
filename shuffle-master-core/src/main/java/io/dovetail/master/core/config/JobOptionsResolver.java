package io.dovetail.master.core.config;

import com.google.common.collect.Maps;
import io.dovetail.api.Engine;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Puts a job's own settings over those of its cluster. Safe for all threads. */
public final class JobOptionsResolver {
    private final Map<String, String> cluster;
    private final Function<String, Duration> parseDuration;

    /** The arguments are those of {@link DovetailOptions#from}. */
    public JobOptionsResolver(Map<String, String> cluster, Function<String, Duration> parseDuration) {
        this.cluster = Map.copyOf(Maps.filterKeys(cluster, DovetailOptions.KEYS::contains));
        this.parseDuration = parseDuration;
    }

    /** Throws a {@link BadSettingException} for a bad value or an unknown key among the job's settings. */
    public JobOptions resolve(Map<String, String> job) {
        Map<String, String> all = new HashMap<>(cluster);
        all.putAll(Maps.filterKeys(job, key -> !DovetailOptions.CLUSTER_KEYS.contains(key)));
        return DovetailOptions.from(all, Engine.FLINK, parseDuration).job();
    }

    /**
     * Returns the keys that only the cluster may set, and to which the job gives another value. An equal value is
     * normal, since a job carries the whole settings file of its client.
     */
    public List<String> ignoredKeys(Map<String, String> job) {
        return DovetailOptions.CLUSTER_KEYS.stream()
                .filter(key -> job.containsKey(key))
                .filter(key -> !job.getOrDefault(key, "")
                        .strip()
                        .equals(cluster.getOrDefault(key, "").strip()))
                .toList();
    }
}
