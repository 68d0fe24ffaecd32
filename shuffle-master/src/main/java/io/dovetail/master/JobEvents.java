package io.dovetail.master;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.dovetail.api.ClusterInfo;
import java.util.List;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;

/** Passes job statuses from Flink's listener to the shuffle master, which Flink builds separately. Thread-safe. */
public final class JobEvents {
    /** Called on the job's main thread. It must neither block nor throw. */
    public interface Subscriber {
        void onStatus(String name, JobStatus status);
    }

    private record Key(JobID job, ClusterInfo cluster) {}

    private static final ListMultimap<Key, Subscriber> SUBSCRIBERS = ArrayListMultimap.create();

    private JobEvents() {}

    /** Returns the action that ends the subscription. */
    public static synchronized Runnable subscribe(JobID job, ClusterInfo cluster, Subscriber subscriber) {
        Key key = new Key(job, cluster);
        SUBSCRIBERS.put(key, subscriber);
        return () -> unsubscribe(key, subscriber);
    }

    private static synchronized void unsubscribe(Key key, Subscriber subscriber) {
        SUBSCRIBERS.remove(key, subscriber);
    }

    /**
     * Does nothing in a process without a master, such as Flink's client. It also does nothing if two clusters with
     * equal {@link ClusterInfo} run the same job id in one process, since one job's end would delete the other's data.
     */
    public static synchronized void publish(JobID job, ClusterInfo cluster, String name, JobStatus status) {
        List<Subscriber> all = SUBSCRIBERS.get(new Key(job, cluster));
        if (all.size() == 1) {
            all.get(0).onStatus(name, status);
        }
    }
}
