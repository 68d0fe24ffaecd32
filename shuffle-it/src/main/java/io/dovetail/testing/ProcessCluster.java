package io.dovetail.testing;

import static com.google.common.base.Preconditions.checkState;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Workers, a JobManager, TaskManagers and, for high availability, ZooKeeper, each a process of its own on the loopback
 * address. Needs a POSIX shell.
 */
public final class ProcessCluster implements AutoCloseable {
    /** Where in the bucket the workers keep their objects. */
    public static final String PREFIX = "dovetail";

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final List<String> TEST_JVM_FLAGS = List.of(
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Dio.netty.leakDetection.level=paranoid",
            "-Dio.dovetail.shaded.io.netty.leakDetection.level=paranoid",
            // Every buffer is still tracked, but without a stack trace for each read of a header.
            "-Dio.netty.leakDetection.acquireAndReleaseOnly=true",
            "-Dio.dovetail.shaded.io.netty.leakDetection.acquireAndReleaseOnly=true");

    private final Builder plan;
    private final ProcessGroup group;
    private final List<WorkerProcess> workers = new CopyOnWriteArrayList<>();
    private final List<ChildProcess> taskManagers = new CopyOnWriteArrayList<>();
    private @Nullable FlinkLauncher flink;
    private @Nullable ChildProcess jobManager;
    private @Nullable ChildProcess zooKeeper;

    private ProcessCluster(Builder plan) {
        this.plan = plan;
        this.group = new ProcessGroup(plan.folder, plan.hosts);
    }

    /** Plans a cluster whose files all go into a directory that the caller deletes. Logs are in its {@code logs/}. */
    public static Builder in(Path folder) {
        return new Builder(folder);
    }

    public List<WorkerProcess> workers() {
        return List.copyOf(workers);
    }

    /** Returns the TaskManagers, dead ones included. */
    public List<ChildProcess> taskManagers() {
        return List.copyOf(taskManagers);
    }

    public ChildProcess jobManager() {
        return present(jobManager, "Flink");
    }

    public ChildProcess zooKeeper() {
        return present(zooKeeper, "high availability");
    }

    /** Starts one more worker, which is not in {@code dovetail.workers}, and waits until it serves. */
    public WorkerProcess addWorker(String... flags) {
        WorkerProcess worker = launchWorker(List.of(flags));
        worker.awaitReady();
        return worker;
    }

    /** Starts more TaskManagers, and waits until they have registered. */
    public List<ChildProcess> addTaskManagers(int count) {
        List<ChildProcess> added = launchTaskManagers(count);
        added.forEach(ChildProcess::awaitReady);
        return added;
    }

    /** Runs a main class with {@code flink run}. The job's jar holds the directory or jar that the class comes from. */
    public FlinkJob submit(Class<?> main, Map<String, String> jobSettings, List<String> arguments) {
        return new FlinkJob(this, present(flink, "Flink").client(main, jobSettings, arguments));
    }

    /** Gets a path such as {@code /overview} from Flink's REST API. Throws on an error status. */
    public JsonNode rest(String path) {
        try {
            return JSON.readTree(present(flink, "Flink").rest(path));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Kills every process. May be called twice, and from any thread.
     *
     * @throws AssertionError if a process has logged a leaked Netty buffer
     */
    @Override
    public void close() {
        group.close();
    }

    private void start() {
        for (int i = 0; i < plan.workers; i++) {
            launchWorker(List.of());
        }
        if (plan.withFlink) {
            launchFlink();
            jobManager().awaitReady();
        }
        workers.forEach(ChildProcess::awaitReady);
        taskManagers.forEach(ChildProcess::awaitReady);
    }

    private WorkerProcess launchWorker(List<String> ownFlags) {
        WorkerProcess worker = group.launch(WorkerProcess.create(
                group,
                plan.home(),
                concat(plan.workerFlags, ownFlags),
                concat(jvmFlags(), plan.workerJvmFlags),
                plan.objectStore));
        workers.add(worker);
        return worker;
    }

    private void launchFlink() {
        FlinkRuntime runtime = plan.runtime();
        List<Path> classPath = new ArrayList<>(runtime.classPath());
        Map<String, String> settings = FlinkSettings.standalone(
                group.hostOf(FlinkLauncher.JOB_MANAGER).address(), Loopback.freePort(), group.subfolder("tmp"));
        settings.putAll(FlinkSettings.taskManagerMemory());
        settings.put("taskmanager.numberOfTaskSlots", Integer.toString(plan.slots));
        settings.put("taskmanager.cpu.cores", Integer.toString(plan.slots));
        if (plan.withDovetail) {
            Path pluginJar = plan.pluginJar != null ? plan.pluginJar : runtime.pluginJarIn(plan.home());
            checkState(Files.isRegularFile(pluginJar), "%s is missing; run mvn package", pluginJar);
            classPath.add(pluginJar);
            settings.putAll(FlinkSettings.dovetail(
                    workers.stream().map(WorkerProcess::address).toList()));
        }
        int zooKeeperPort = Loopback.freePort();
        if (plan.highAvailability) {
            settings.putAll(FlinkSettings.highAvailability(zooKeeperPort, group.subfolder("ha")));
        }
        settings.putAll(plan.settings);

        flink = new FlinkLauncher(group, classPath, concat(jvmFlags(), plan.flinkJvmFlags), settings);
        if (plan.highAvailability) {
            zooKeeper = flink.zooKeeper(zooKeeperPort);
            zooKeeper.awaitReady();
        }
        jobManager = flink.jobManager();
        launchTaskManagers(plan.taskManagers);
    }

    private List<ChildProcess> launchTaskManagers(int count) {
        List<ChildProcess> added = Stream.generate(present(flink, "Flink")::taskManager)
                .limit(count)
                .toList();
        taskManagers.addAll(added);
        return added;
    }

    private List<String> jvmFlags() {
        // A killed JVM would leave its file of performance counters outside the cluster's directory.
        return concat(List.of("-XX:-UsePerfData"), plan.fullSpeed ? List.of() : TEST_JVM_FLAGS);
    }

    private static List<String> concat(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private static <T> T present(@Nullable T part, String name) {
        if (part == null) {
            throw new IllegalStateException("The cluster was started without " + name);
        }
        return part;
    }

    /** The plan for one cluster: by default two workers, and two TaskManagers of one slot each. */
    public static final class Builder {
        private final Path folder;
        private final Map<String, String> settings = new HashMap<>();
        private Function<String, Host> hosts = name -> Host.LOOPBACK;
        private int workers = 2;
        private int taskManagers = 2;
        private int slots = 1;
        private boolean withFlink = true;
        private boolean withDovetail = true;
        private boolean highAvailability;
        private boolean fullSpeed;
        private List<String> workerFlags = List.of();
        private List<String> workerJvmFlags = List.of();
        private List<String> flinkJvmFlags = List.of();
        private @Nullable Path dovetailHome;
        private @Nullable Path pluginJar;
        private @Nullable Minio objectStore;
        private @Nullable FlinkRuntime flink;

        private Builder(Path folder) {
            this.folder = folder;
        }

        public Builder workers(int count) {
            workers = count;
            return this;
        }

        public Builder taskManagers(int count, int slotsEach) {
            taskManagers = count;
            slots = slotsEach;
            return this;
        }

        /** Sets a key of the cluster's Flink configuration, over any value that the harness gives it. */
        public Builder set(String key, Object value) {
            settings.put(key, value.toString());
            return this;
        }

        /** Adds ZooKeeper, so that a restarted JobManager recovers its jobs. */
        public Builder highAvailability() {
            highAvailability = true;
            return this;
        }

        /** Uses Flink's own shuffle, with no plugin jar and no workers. */
        public Builder withoutDovetail() {
            withDovetail = false;
            return workers(0);
        }

        /** Starts the workers alone. */
        public Builder withoutFlink() {
            withFlink = false;
            return this;
        }

        /** Leaves out the JVM flags that start processes quickly and look for leaks, as a benchmark must. */
        public Builder fullSpeed() {
            fullSpeed = true;
            return this;
        }

        /** Puts this server's bucket behind the workers. The caller closes the server after the cluster. */
        public Builder objectStore(Minio server) {
            objectStore = server;
            return this;
        }

        /** Sets further flags of {@code dovetail worker}. */
        public Builder workerFlags(String... flags) {
            workerFlags = List.of(flags);
            return this;
        }

        /** Sets further JVM flags for the workers, which must not contain spaces. */
        public Builder workerJvmFlags(String... flags) {
            workerJvmFlags = List.of(flags);
            return this;
        }

        public Builder flinkJvmFlags(String... flags) {
            flinkJvmFlags = List.of(flags);
            return this;
        }

        /** Sets the unpacked distribution; by default the system property {@code dovetail.test.home} names it. */
        public Builder dovetailHome(Path home) {
            dovetailHome = home.toAbsolutePath();
            return this;
        }

        /** Sets the plugin jar; by default it is the distribution's for the Flink version. */
        public Builder pluginJar(Path jar) {
            pluginJar = jar.toAbsolutePath();
            return this;
        }

        /** Sets Flink's jars; by default the system property {@code dovetail.test.flink} names a class path file. */
        public Builder flink(FlinkRuntime runtime) {
            flink = runtime;
            return this;
        }

        /** Gives the host of each worker, JobManager and TaskManager, by the name of its log. */
        Builder hosts(Function<String, Host> value) {
            hosts = value;
            return this;
        }

        /** Starts the processes, and returns once all of them serve. */
        public ProcessCluster start() {
            ProcessCluster cluster = new ProcessCluster(this);
            boolean started = false;
            try {
                cluster.start();
                started = true;
                return cluster;
            } finally {
                if (!started) {
                    cluster.close();
                }
            }
        }

        private Path home() {
            return dovetailHome != null ? dovetailHome : property("dovetail.test.home", "dovetailHome");
        }

        private FlinkRuntime runtime() {
            return flink != null ? flink : FlinkRuntime.fromClassPathFile(property("dovetail.test.flink", "flink"));
        }

        private static Path property(String key, String method) {
            String value = System.getProperty(key);
            checkState(value != null, "Call %s() on the builder, or set the system property %s", method, key);
            return Path.of(value).toAbsolutePath().normalize();
        }
    }
}
