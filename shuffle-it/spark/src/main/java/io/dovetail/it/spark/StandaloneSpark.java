package io.dovetail.it.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dovetail.api.Engine;
import io.dovetail.it.poll.Poll;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.master.Master$;
import org.apache.spark.deploy.worker.Worker$;
import org.apache.spark.rpc.RpcEnv;
import scala.Option;

/**
 * Spark's standalone master and workers in this JVM. Each worker runs one executor of one core, as a process that it
 * replaces when it dies. Spark needs the variables {@code SPARK_HOME} and {@code SPARK_SCALA_VERSION} to start those.
 */
public final class StandaloneSpark implements AutoCloseable {
    private static final int EXECUTOR_MEGABYTES = 1024;

    private final RpcEnv master;
    private final List<RpcEnv> workers = new ArrayList<>();
    private final String url;

    /** Starts a worker at each of these addresses. */
    public StandaloneSpark(Path folder, String... hosts) {
        SparkConf conf = new SparkConf(false)
                .set("spark.local.dir", folder.resolve("spark-local").toString())
                .set("spark.master.rest.enabled", "false")
                .set("spark.deploy.maxExecutorRetries", "-1");
        master = Master$.MODULE$.startRpcEnvAndEndpoint("127.0.0.1", 0, 0, conf)._1();
        url = "spark://127.0.0.1:" + master.address().port();
        for (String host : hosts) {
            int number = workers.size();
            String directory = folder.resolve("spark-worker-" + number).toString();
            workers.add(Worker$.MODULE$.startRpcEnvAndEndpoint(
                    host,
                    0,
                    0,
                    1,
                    EXECUTOR_MEGABYTES,
                    new String[] {url},
                    directory,
                    Option.apply(number),
                    conf,
                    Option.empty()));
        }
    }

    /** Points an application at this cluster. Its executors get the plugin, this module and the given classes. */
    public SparkConf configure(SparkConf conf, Class<?>... userCode) {
        Stream<Class<?>> always = Stream.of(Engine.class, StandaloneSpark.class, Poll.class);
        String classPath = Stream.concat(always, Stream.of(userCode))
                .map(StandaloneSpark::jarOf)
                .distinct()
                .collect(Collectors.joining(File.pathSeparator));
        return conf.setMaster(url)
                .set("spark.executor.memory", EXECUTOR_MEGABYTES + "m")
                .set("spark.executor.extraClassPath", classPath);
    }

    private static String jarOf(Class<?> type) {
        return Path.of(URI.create(
                        type.getProtectionDomain().getCodeSource().getLocation().toString()))
                .toString();
    }

    /** The executors that run now, oldest first. */
    public List<ProcessHandle> executors() {
        return ProcessHandle.current()
                .children()
                .filter(child -> commandOf(child).contains("CoarseGrainedExecutorBackend"))
                .sorted(Comparator.comparing(
                        child -> child.info().startInstant().orElse(Instant.MAX)))
                .toList();
    }

    /** Java reads only the first page of a command line on Linux, and an executor's is longer. */
    private static String commandOf(ProcessHandle process) {
        try {
            Process ps = new ProcessBuilder("ps", "-ww", "-o", "args=", "-p", Long.toString(process.pid())).start();
            return new String(ps.getInputStream().readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Stops one of Spark's workers with its executor, which Spark takes for the loss of that host. */
    public void stopWorker(int number) {
        stop(workers.get(number));
    }

    @Override
    public void close() {
        workers.forEach(StandaloneSpark::stop);
        stop(master);
        executors().forEach(executor -> {
            executor.destroyForcibly();
            executor.onExit().join();
        });
    }

    private static void stop(RpcEnv process) {
        process.shutdown();
        process.awaitTermination();
    }
}
