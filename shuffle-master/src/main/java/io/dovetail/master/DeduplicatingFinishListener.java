package io.dovetail.master;

import com.google.common.reflect.Reflection;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.Set;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.jobmaster.event.ExecutionJobVertexFinishedEvent;
import org.apache.flink.runtime.scheduler.adaptivebatch.AdaptiveExecutionHandler;
import org.jspecify.annotations.Nullable;

/**
 * Notifies Flink 2's run-time optimizer of each finished vertex only once. The scheduler repeats the event whenever a
 * producer has run again. The optimizer then counts that input twice, or replans a join whose statistics it has
 * dropped, and its exception stops the JobManager. A repeated event can lead to no new decision or vertex. For the
 * JobMaster's main thread.
 */
final class DeduplicatingFinishListener implements InvocationHandler {
    private final Object handler;
    private final Set<JobVertexID> finished = new HashSet<>();

    private DeduplicatingFinishListener(Object handler) {
        this.handler = handler;
    }

    /** Returns a proxy, so that methods which a later Flink adds are passed on too. */
    static Object wrap(Object handler) {
        return Reflection.newProxy(AdaptiveExecutionHandler.class, new DeduplicatingFinishListener(handler));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        if (arguments != null
                && method.getName().equals("handleJobEvent")
                && arguments[0] instanceof ExecutionJobVertexFinishedEvent event
                && !finished.add(event.getVertexId())) {
            return null;
        }
        try {
            return method.invoke(handler, arguments);
        } catch (InvocationTargetException e) {
            throw e.getTargetException();
        }
    }
}
