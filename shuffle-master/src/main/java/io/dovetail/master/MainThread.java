package io.dovetail.master;

import java.lang.reflect.Method;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.apache.flink.runtime.rpc.RpcEndpoint;
import org.apache.flink.runtime.shuffle.JobShuffleContext;
import org.apache.flink.runtime.shuffle.JobShuffleContextImpl;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the main thread of a job's JobMaster. The context calls the JobMaster directly, not by RPC, so a call from any
 * other thread would race with the scheduler; and Flink offers no public way to that thread.
 */
final class MainThread {
    private static final Logger LOG = LoggerFactory.getLogger(MainThread.class);

    private MainThread() {}

    /**
     * Empty if the thread is out of reach. A context that is not backed by a JobMaster object is called from any thread,
     * as its interface allows.
     */
    static Optional<Executor> of(JobShuffleContext context) {
        if (!(context instanceof JobShuffleContextImpl)) {
            return Optional.of(Runnable::run);
        }
        try {
            java.lang.reflect.Field gateway = JobShuffleContextImpl.class.getDeclaredField("jobMasterGateway");
            gateway.setAccessible(true);
            if (!(gateway.get(context) instanceof RpcEndpoint jobMaster)) {
                return Optional.of(Runnable::run);
            }
            Method executor = RpcEndpoint.class.getDeclaredMethod("getMainThreadExecutor");
            executor.setAccessible(true);
            return Optional.of((Executor) executor.invoke(jobMaster));
        } catch (ReflectiveOperationException | RuntimeException e) {
            LOG.warn("Dovetail cannot reach this Flink's JobMaster, so each lost partition may cost a failover.", e);
            return Optional.empty();
        }
    }
}
