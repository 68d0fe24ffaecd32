package io.dovetail.demo;

import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;

import com.google.common.base.Stopwatch;
import io.dovetail.testing.ChildProcess;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.FlinkRuntime;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import java.nio.file.Path;
import java.util.Locale;

/** Runs a job on real processes, kills a TaskManager between its two stages, and shows what that cost. */
public final class Demo {
    private static final Shape SHAPE = Shape.of(8, 8, 500_000).withExchange(Shape.Exchange.SKEWED);

    private final Stopwatch running = Stopwatch.createStarted();
    private final boolean withDovetail;
    private final boolean keep;
    private String progress = "";

    private Demo(String mode) {
        this.withDovetail = !mode.equals("own");
        this.keep = mode.equals("keep");
    }

    /**
     * Takes a scratch folder, the distribution, Flink's class path file, and {@code dovetail}, {@code keep} or {@code
     * flink}.
     */
    public static void main(String[] arguments) {
        // Ctrl-C kills the cluster, and that the job then fails is no news.
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> main.setUncaughtExceptionHandler((thread, e) -> {})));
        Demo demo = new Demo(arguments[3]);
        demo.run(Path.of(arguments[0]), Path.of(arguments[1]), FlinkRuntime.fromClassPathFile(Path.of(arguments[2])));
    }

    private void run(Path folder, Path home, FlinkRuntime flink) {
        ProcessCluster.Builder plan =
                ProcessCluster.in(folder).dovetailHome(home).flink(flink);
        if (!withDovetail) {
            plan.withoutDovetail();
        }
        say("Starting Flink " + flink.version() + " with 2 TaskManagers and "
                + (withDovetail ? "2 Dovetail workers" : "its own shuffle"));
        try (ProcessCluster cluster = plan.start()) {
            if (withDovetail) {
                say("Watch it at " + figures(cluster).page());
            }
            runJob(cluster, new SelfCheckingJob(folder, SHAPE));
            if (keep) {
                cluster.taskManagers().forEach(ChildProcess::kill);
                figures(cluster).stayUp(home);
            } else if (withDovetail) {
                System.out.println("\nTo look at the job on the workers' web page afterwards, run ./demo --keep");
            }
        }
    }

    private void runJob(ProcessCluster cluster, SelfCheckingJob job) {
        say("Submitting a job: " + SHAPE.producers() + " producers send " + records() + " to " + SHAPE.consumers()
                + " consumers");
        job.hold(CONSUMER);
        FlinkJob run = job.submitTo(cluster);
        run.await("consumers to start", () -> {
            showProgress(cluster, job);
            return job.held(CONSUMER) >= cluster.taskManagers().size();
        });

        ChildProcess victim = cluster.taskManagers().get(0);
        say("The consumers have begun to read. Killing a TaskManager: kill -9 " + victim.pid());
        victim.kill();
        job.release(CONSUMER);
        run.await("the job to end", () -> {
            showProgress(cluster, job);
            return !run.isRunning();
        });
        run.awaitSuccess();
        job.verify();

        System.out.println();
        System.out.println("Answer:               right; all " + records() + " arrived once and intact");
        if (withDovetail) {
            System.out.println("Shuffled:             " + figures(cluster).shuffled(run.id()));
        }
        System.out.println("Producers run again:  " + job.reruns(PRODUCER) + " of " + SHAPE.producers());
    }

    private void showProgress(ProcessCluster cluster, SelfCheckingJob job) {
        String now = "producers " + bar(job.finished(PRODUCER), SHAPE.producers()) + "  consumers "
                + bar(job.finished(CONSUMER), SHAPE.consumers());
        if (!now.equals(progress)) {
            progress = now;
            say("  " + now + (withDovetail ? "  stored: " + figures(cluster).stored() : ""));
        }
    }

    private void say(String line) {
        System.out.printf("%3d s  %s%n", running.elapsed().toSeconds(), line);
    }

    private static String bar(int done, int total) {
        return "[" + "#".repeat(done) + ".".repeat(total - done) + "]";
    }

    private static String records() {
        return String.format(Locale.ROOT, "%,d records", SHAPE.records());
    }

    private static Figures figures(ProcessCluster cluster) {
        return new Figures(cluster.workers().get(0));
    }
}
