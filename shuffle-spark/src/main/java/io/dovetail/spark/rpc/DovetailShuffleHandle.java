package io.dovetail.spark.rpc;

import io.dovetail.api.client.JobDescriptor;
import io.netty.buffer.Unpooled;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;

/** Marks a shuffle as one for the workers. Spark serializes it anew with the tasks of each stage attempt. */
public final class DovetailShuffleHandle<K, V, C> extends BaseShuffleHandle<K, V, C> {
    private static final long serialVersionUID = 1L;

    private final ShuffleHandle local;
    private final AtomicReference<byte[]> job;

    /** The driver keeps its latest {@link JobDescriptor} in {@code job}, which all handles share. */
    public DovetailShuffleHandle(
            ShuffleDependency<K, V, C> dependency, ShuffleHandle local, AtomicReference<byte[]> job) {
        super(local.shuffleId(), dependency);
        this.local = local;
        this.job = job;
    }

    /** The handle of Spark's own manager, for maps that fall back. */
    public ShuffleHandle local() {
        return local;
    }

    public JobDescriptor job() {
        return JobDescriptor.read(Unpooled.wrappedBuffer(job.get()));
    }
}
