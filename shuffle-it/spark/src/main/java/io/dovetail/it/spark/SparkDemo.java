package io.dovetail.it.spark;

import com.google.common.base.Stopwatch;
import io.dovetail.demo.Figures;
import io.dovetail.testing.ProcessCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;

/** Runs a shuffle on real processes, kills an executor between its two stages, and shows what that cost. */
public final class SparkDemo {
    private static final SelfCheckingShuffle.Size SIZE = new SelfCheckingShuffle.Size(8, 8, 250_000, 100);
    private static final int EXECUTORS = 2;

    private final Stopwatch running = Stopwatch.createStarted();

    private SparkDemo() {}

    /** Takes a scratch folder, the distribution, and {@code dovetail}, {@code keep} or {@code own}. */
    public static void main(String[] arguments) throws IOException {
        // Ctrl-C kills the cluster, and that the job then fails is no news.
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> main.setUncaughtExceptionHandler((thread, e) -> {})));
        new SparkDemo().run(Path.of(arguments[0]), Path.of(arguments[1]), arguments[2]);
    }

    private void run(Path folder, Path home, String mode) throws IOException {
        boolean withDovetail = !mode.equals("own");
        say("Starting Spark " + org.apache.spark.package$.MODULE$.SPARK_VERSION() + " with " + EXECUTORS
                + " executors and " + (withDovetail ? "2 Dovetail workers" : "its own shuffle"));
        try (ProcessCluster workers = ProcessCluster.in(folder)
                .dovetailHome(home)
                .withoutFlink()
                .workers(withDovetail ? 2 : 0)
                .start()) {
            if (!withDovetail) {
                runJob(folder, SparkConfs.withOwnShuffle(folder));
                return;
            }
            Figures figures = new Figures(workers.workers().get(0));
            say("Watch it at " + figures.page());
            runJob(folder, SparkConfs.withDovetail(folder, workers.workers()));
            System.out.println("Shuffled:        " + figures.shuffled(figures.latestJobId()));
            if (mode.equals("keep")) {
                figures.stayUp(home);
            } else {
                System.out.println(
                        "\nTo look at the application on the workers' web page afterwards, run ./demo --spark --keep");
            }
        }
    }

    private void runJob(Path folder, SparkConf conf) throws IOException {
        String records = String.format(Locale.ROOT, "%,d records", SIZE.records());
        // It ends with this JVM. Stopped right after an application, Spark's worker prints a stack trace.
        StandaloneSpark cluster = new StandaloneSpark(folder, "127.0.0.1", "127.0.0.1");
        try (JavaSparkContext spark = new JavaSparkContext(cluster.configure(conf.setAppName("Dovetail demo")))) {
            SelfCheckingShuffle shuffle = new SelfCheckingShuffle(spark, folder, SIZE);
            say("Running a job: " + SIZE.maps() + " maps send " + records + " to " + SIZE.reducers() + " reducers");
            CompletableFuture<Void> job = shuffle.readUntilHeld(EXECUTORS);
            ProcessHandle victim = cluster.executors().get(0);
            say("The reducers have begun to read. Killing an executor: kill -9 " + victim.pid());
            victim.destroyForcibly();
            victim.onExit().join();
            shuffle.release();
            job.join();
            say("The job has finished");
            System.out.println();
            System.out.println("Answer:          right; all " + records + " arrived once and intact");
            System.out.println("Maps run again:  " + shuffle.reruns() + " of " + SIZE.maps());
        }
        cluster.executors().forEach(executor -> executor.onExit().join());
    }

    private void say(String line) {
        System.out.printf("%3d s  %s%n", running.elapsed().toSeconds(), line);
    }
}
