package io.dovetail.master;

import com.google.common.base.Strings;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.failover.ExecutionFailureHandler;
import org.apache.flink.runtime.executiongraph.failover.FailoverStrategy;
import org.apache.flink.runtime.executiongraph.failover.RestartBackoffTimeStrategy;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.jobmaster.JobMaster;
import org.apache.flink.runtime.jobmaster.LogicalSlot;
import org.apache.flink.runtime.rpc.RpcEndpoint;
import org.apache.flink.runtime.scheduler.DefaultExecutionDeployer;
import org.apache.flink.runtime.scheduler.DefaultScheduler;
import org.apache.flink.runtime.scheduler.ExecutionSlotAllocator;
import org.apache.flink.runtime.scheduler.adaptivebatch.AdaptiveBatchScheduler;
import org.apache.flink.runtime.scheduler.strategy.DefaultInputConsumableDecider;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;
import org.apache.flink.runtime.scheduler.strategy.VertexwiseSchedulingStrategy;
import org.apache.flink.runtime.shuffle.JobShuffleContext;
import org.apache.flink.runtime.shuffle.JobShuffleContextImpl;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds all reflection into a job's JobMaster, which Flink's shuffle interface does not expose. An inaccessible part
 * causes a warning that names the consequence, and never an exception, which in {@code registerJob} would stop the
 * JobManager. For the JobMaster's main thread.
 */
final class JobMasterAccess {
    private static final Logger LOG = LoggerFactory.getLogger(JobMasterAccess.class);

    /** Whether this Flink plans a job's later vertices while it runs, as Flink 2 does. */
    static final boolean PLANS_AT_RUN_TIME =
            AdaptiveBatchScheduler.class.getResource("AdaptiveExecutionHandler.class") != null;

    private static final String EXTRA_FAILOVERS = "each lost partition may cost a failover";

    private interface Step<T> {
        @Nullable
        T run() throws ReflectiveOperationException;
    }

    /** What the job's client submitted. The settings are the client's whole file, with the job's own on top. */
    record Plan(String name, boolean isBatch, Map<String, String> settings) {
        @Override
        public String toString() {
            // The settings may hold secrets.
            return name;
        }
    }

    private final JobID jobId;
    private final @Nullable Object gateway;
    private final @Nullable DefaultScheduler scheduler;

    JobMasterAccess(JobShuffleContext context) {
        jobId = context.getJobId();
        Step<Object> readGateway = () -> read(JobShuffleContextImpl.class, "jobMasterGateway", context);
        // Any other context may be called from any thread, as its interface allows.
        gateway = context instanceof JobShuffleContextImpl
                ? attempt("JobMaster", EXTRA_FAILOVERS, readGateway).orElse(null)
                : context;
        // The only other scheduler, the adaptive one, runs no blocking exchanges.
        Step<DefaultScheduler> readScheduler =
                () -> read(JobMaster.class, "schedulerNG", gateway) instanceof DefaultScheduler batch ? batch : null;
        String consequence = "a lost worker may cost several failovers, or stop the JobManager under an adaptive join";
        scheduler = attempt("scheduler", consequence, readScheduler).orElse(null);
    }

    /** The context calls the JobMaster directly, so a call from any other thread would race with the scheduler. */
    Optional<Executor> mainThread() {
        if (gateway instanceof RpcEndpoint) {
            Step<Executor> step = () -> (Executor) open(RpcEndpoint.class.getDeclaredMethod("getMainThreadExecutor"))
                    .invoke(gateway);
            return attempt("main thread", EXTRA_FAILOVERS, step);
        }
        return Optional.ofNullable(gateway).map(safeForAnyThread -> Runnable::run);
    }

    Optional<MetricGroup> metricGroup() {
        Step<MetricGroup> step = () -> (MetricGroup) read(JobMaster.class, "jobManagerJobMetricGroup", gateway);
        return attempt("metric group", "the master reports no metrics", step);
    }

    Optional<Plan> plan() {
        return attempt("plan", "the job has the cluster's settings, and no name", () -> {
            // Flink 2 has an interface for it, which Flink 1.20 lacks.
            Field field = field(JobMaster.class, PLANS_AT_RUN_TIME ? "executionPlan" : "jobGraph");
            Object plan = field.get(gateway);
            Class<?> type = field.getType();
            String name = (String) type.getMethod("getName").invoke(plan);
            boolean isBatch = JobType.BATCH.equals(type.getMethod("getJobType").invoke(plan));
            Configuration settings =
                    (Configuration) type.getMethod("getJobConfiguration").invoke(plan);
            return new Plan(Strings.nullToEmpty(name), isBatch, settings.toMap());
        });
    }

    Optional<ExecutionGraph> graph() {
        return Optional.ofNullable(scheduler).map(DefaultScheduler::getExecutionGraph);
    }

    void wrapFailoverStrategy(UnaryOperator<FailoverStrategy> wrapper) {
        Step<?> step = () -> wrapInFailureHandler("failoverStrategy", FailoverStrategy.class, wrapper);
        attempt("failover strategy", "a lost worker may cost a failover for each forward or rescale consumer", step);
    }

    void wrapRestartStrategy(UnaryOperator<RestartBackoffTimeStrategy> wrapper) {
        Step<?> step =
                () -> wrapInFailureHandler("restartBackoffTimeStrategy", RestartBackoffTimeStrategy.class, wrapper);
        attempt("restart strategy", "it cannot tell whether restart-strategy.type is set", step);
    }

    private <T> T wrapInFailureHandler(String name, Class<T> type, UnaryOperator<T> wrapper)
            throws ReflectiveOperationException {
        Object handler = read(DefaultScheduler.class, "executionFailureHandler", scheduler);
        return wrap(field(ExecutionFailureHandler.class, name), handler, type, wrapper);
    }

    /** Wraps the scheduler's {@code AdaptiveExecutionHandler}, if it has one. Flink 1.20 lacks the type. */
    void wrapAdaptiveHandler(UnaryOperator<Object> wrapper) {
        if (PLANS_AT_RUN_TIME && scheduler instanceof AdaptiveBatchScheduler) {
            String consequence = "a producer that runs again under an adaptive join may stop the JobManager";
            attempt("adaptive execution handler", consequence, () -> {
                Field handler = field(AdaptiveBatchScheduler.class, "adaptiveExecutionHandler");
                return wrap(handler, scheduler, Object.class, wrapper);
            });
        }
    }

    /**
     * Wraps the test by which Flink 1.20 decides that the producer of a hybrid exchange has been scheduled, so that its
     * consumers may start. Flink 2 is left as it is.
     */
    @SuppressWarnings("unchecked")
    void wrapIsScheduled(UnaryOperator<Function<ExecutionVertexID, Boolean>> wrapper) {
        if (!PLANS_AT_RUN_TIME && scheduler instanceof AdaptiveBatchScheduler) {
            attempt("scheduling strategy", "a job with hybrid exchanges may hang after job recovery", () -> {
                Object strategy = read(DefaultScheduler.class, "schedulingStrategy", scheduler);
                Object decider = read(VertexwiseSchedulingStrategy.class, "inputConsumableDecider", strategy);
                if (decider instanceof DefaultInputConsumableDecider) {
                    Field test = field(DefaultInputConsumableDecider.class, "scheduledVertexRetriever");
                    test.set(decider, wrapper.apply((Function<ExecutionVertexID, Boolean>) test.get(decider)));
                }
                return decider;
            });
        }
    }

    /** Only the adaptive batch scheduler gives each attempt a slot of its own, so others are left as they are. */
    void wrapSlots(UnaryOperator<SlotProvider> wrapper) {
        if (scheduler instanceof AdaptiveBatchScheduler) {
            attempt("slot allocator", "tasks may return to a TaskManager that reaches no worker", () -> {
                Field inScheduler = field(DefaultScheduler.class, "executionSlotAllocator");
                Field inDeployer = field(DefaultExecutionDeployer.class, "executionSlotAllocator");
                Object deployer = read(DefaultScheduler.class, "executionDeployer", scheduler);
                Assignments assignments = new Assignments();
                ExecutionSlotAllocator delegate = (ExecutionSlotAllocator) inDeployer.get(deployer);
                ExecutionSlotAllocator wrapped = assignments.allocatorOf(wrapper.apply(assignments.slotsOf(delegate)));
                inDeployer.set(deployer, wrapped);
                inScheduler.set(scheduler, wrapped);
                return wrapped;
            });
        }
    }

    private <T> Optional<T> attempt(String part, String consequence, Step<T> step) {
        try {
            return Optional.ofNullable(step.run());
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            LOG.warn("Dovetail cannot reach the {} of job {} in this Flink, so {}.", part, jobId, consequence, e);
            return Optional.empty();
        }
    }

    private static <T> T wrap(Field field, @Nullable Object owner, Class<T> type, UnaryOperator<T> wrapper)
            throws ReflectiveOperationException {
        T wrapped = wrapper.apply(type.cast(field.get(owner)));
        field.set(owner, wrapped);
        return wrapped;
    }

    private static Object read(Class<?> type, String name, @Nullable Object owner) throws ReflectiveOperationException {
        return field(type, name).get(owner);
    }

    private static Field field(Class<?> type, String name) throws NoSuchFieldException {
        return open(type.getDeclaredField(name));
    }

    private static <T extends AccessibleObject> T open(T member) {
        member.setAccessible(true);
        return member;
    }

    /** Converts between {@link SlotProvider} and Flink's allocator, whose assignment class is not public. */
    @SuppressWarnings({"unchecked", "rawtypes"})
    private static final class Assignments {
        private final Constructor<?> create;
        private final Method slotOf;

        Assignments() throws ReflectiveOperationException {
            Class<?> type = Class.forName(DefaultScheduler.class.getPackageName() + ".ExecutionSlotAssignment");
            create = open(type.getDeclaredConstructor(ExecutionAttemptID.class, CompletableFuture.class));
            slotOf = open(type.getDeclaredMethod("getLogicalSlotFuture"));
        }

        SlotProvider slotsOf(ExecutionSlotAllocator allocator) {
            return new SlotProvider() {
                @Override
                public CompletableFuture<LogicalSlot> request(ExecutionAttemptID attempt) {
                    Map<ExecutionAttemptID, ?> assigned = allocator.allocateSlotsFor(List.of(attempt));
                    try {
                        return (CompletableFuture<LogicalSlot>) slotOf.invoke(assigned.get(attempt));
                    } catch (ReflectiveOperationException e) {
                        return CompletableFuture.failedFuture(e);
                    }
                }

                @Override
                public void cancel(ExecutionAttemptID attempt) {
                    allocator.cancel(attempt);
                }
            };
        }

        ExecutionSlotAllocator allocatorOf(SlotProvider slots) {
            return new ExecutionSlotAllocator() {
                @Override
                public Map allocateSlotsFor(List<ExecutionAttemptID> attempts) {
                    Map<ExecutionAttemptID, Object> assigned = new HashMap<>();
                    try {
                        for (ExecutionAttemptID attempt : attempts) {
                            assigned.put(attempt, create.newInstance(attempt, slots.request(attempt)));
                        }
                    } catch (ReflectiveOperationException e) {
                        throw new IllegalStateException("Flink refused a slot assignment", e);
                    }
                    return assigned;
                }

                @Override
                public void cancel(ExecutionAttemptID attempt) {
                    slots.cancel(attempt);
                }
            };
        }
    }
}
