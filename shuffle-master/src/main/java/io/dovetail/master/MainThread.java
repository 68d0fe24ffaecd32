package io.dovetail.master;

import java.lang.reflect.Method;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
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

    /** A context that is not backed by a JobMaster object is called from any thread, as its interface allows. */
    static Executor of(JobShuffleContext context) {
        if (!(context instanceof JobShuffleContextImpl)) {
            return Runnable::run;
        }
        try {
            java.lang.reflect.Field gateway = JobShuffleContextImpl.class.getDeclaredField("jobMasterGateway");
            gateway.setAccessible(true);
            if (!(gateway.get(context) instanceof RpcEndpoint jobMaster)) {
                return Runnable::run;
            }
            Method executor = RpcEndpoint.class.getDeclaredMethod("getMainThreadExecutor");
            executor.setAccessible(true);
            return (Executor) executor.invoke(jobMaster);
        } catch (ReflectiveOperationException | RuntimeException e) {
            LOG.warn("Dovetail cannot reach this Flink's JobMaster, so each lost partition may cost a failover.", e);
            return task -> {
                throw new RejectedExecutionException("the JobMaster's main thread is out of reach");
            };
        }
    }
}
