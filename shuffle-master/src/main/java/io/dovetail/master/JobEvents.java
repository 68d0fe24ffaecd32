package io.dovetail.master;

import io.dovetail.api.ClusterInfo;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;

/** Joins Flink's job listener to the shuffle master. Flink builds the two apart, so they meet in a static map. */
public final class JobEvents {
    /** Called on the job's main thread. It must neither block nor throw. */
    public interface Subscriber {
        void onStatus(String name, JobStatus status);
    }

    private record Key(JobID job, ClusterInfo cluster) {}

    private static final Map<Key, List<Subscriber>> SUBSCRIBERS = new HashMap<>();

    private JobEvents() {}

    /** Returns the action that ends the subscription. */
    public static synchronized Runnable subscribe(JobID job, ClusterInfo cluster, Subscriber subscriber) {
        Key key = new Key(job, cluster);
        SUBSCRIBERS.computeIfAbsent(key, absent -> new ArrayList<>()).add(subscriber);
        return () -> unsubscribe(key, subscriber);
    }

    private static synchronized void unsubscribe(Key key, Subscriber subscriber) {
        SUBSCRIBERS.computeIfPresent(key, (same, all) -> {
            all.remove(subscriber);
            return all.isEmpty() ? null : all;
        });
    }

    /**
     * Does nothing in a process without a master, such as Flink's client. Nor does it if two like clusters in one
     * process run the same job id, since one job's end would then delete the other's data.
     */
    public static synchronized void publish(JobID job, ClusterInfo cluster, String name, JobStatus status) {
        List<Subscriber> all = SUBSCRIBERS.getOrDefault(new Key(job, cluster), List.of());
        if (all.size() == 1) {
            all.get(0).onStatus(name, status);
        }
    }
}
