package io.dovetail.it.hosts;

import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.dovetail.testing.ChildProcess;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.FlinkRuntime;
import io.dovetail.testing.Launcher;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.SelfSigned;
import io.dovetail.testing.internal.Shape;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Flink clusters whose processes are not all set up alike, or that name a wrong port. */
@Tag("faults")
@Tag("more-faults")
class FlinkMistakesIT {
    private static final String FACTORY = "shuffle-service-factory.class";
    private static final Shape SMALL = Shape.of(1, 1, 100);

    @TempDir
    Path directory;

    @Test
    void aTaskManagerWithoutTheSettingsEndsTheJobAsItsConsumerAndAsItsProducer() throws Exception {
        try (ProcessCluster cluster = plan().taskManagers(1, 1).start()) {
            SelfCheckingJob reading = new SelfCheckingJob(directory, SMALL);
            reading.hold(CONSUMER);
            FlinkJob first = reading.submitTo(cluster);
            first.await("the consumer to be held", () -> reading.held(CONSUMER) == 1);
            removeFromSettings("ovetail");
            cluster.taskManagers().get(0).kill();
            cluster.addTaskManagers(1);

            assertThat(first.awaitFailure())
                    .contains("The JobManager uses Dovetail, and this TaskManager does not", FACTORY);
            assertThat(first.failovers()).isEqualTo(2);

            SelfCheckingJob writing = new SelfCheckingJob(directory, SMALL);
            FlinkJob second = writing.submitTo(cluster);

            assertThat(second.awaitFailure()).contains("this TaskManager does not", FACTORY);
            assertThat(second.failovers()).isEqualTo(1);
            assertThat(writing.attempts(PRODUCER)).isZero();
        }
    }

    @Test
    void aTaskManagerWithoutTheJarIsNamedInTheJobsFailures() throws Exception {
        FlinkRuntime flink = FlinkRuntime.fromClassPathFile(Path.of(System.getProperty("dovetail.test.flink")));
        String name = "dovetail-flink-" + (flink.version().startsWith("1.") ? "1.20" : "2") + ".jar";
        Path jar = Files.copy(Launcher.HOME.resolve("flink").resolve(name), directory.resolve(name));
        try (ProcessCluster cluster = plan().taskManagers(0, 1)
                .pluginJar(jar)
                .set("pekko.ask.timeout", "5 s")
                .start()) {
            removeFromSettings("ovetail");
            Files.delete(jar);
            ChildProcess taskManager = cluster.addTaskManagers(1).get(0);

            FlinkJob job = new SelfCheckingJob(directory, SMALL).submitTo(cluster);

            job.await("a failure", () -> job.failovers() > 0);
            assertThat(job.rest("/exceptions").toString())
                    .contains(
                            "its log names io.dovetail.master.DovetailShuffleDescriptor",
                            "lacks the Dovetail plugin jar");
            assertThat(taskManager.log()).contains("io.dovetail.master.DovetailShuffleDescriptor");
        }
    }

    @Test
    void aTaskManagerSaysThatItsJobManagerLacksTheSettings() throws Exception {
        try (ProcessCluster cluster = plan().taskManagers(0, 1)
                .set(FACTORY, "org.apache.flink.runtime.io.network.NettyShuffleServiceFactory")
                .start()) {
            removeFromSettings(FACTORY);
            Files.writeString(settings(), FACTORY + ": io.dovetail.flink.DovetailShuffleServiceFactory", APPEND);
            ChildProcess taskManager = cluster.addTaskManagers(1).get(0);
            SelfCheckingJob job = new SelfCheckingJob(directory, SMALL);

            job.submitTo(cluster).awaitSuccess();

            job.verify();
            assertThat(taskManager.log()).containsOnlyOnce("give the JobManager this TaskManager's " + FACTORY);
        }
    }

    @Test
    void anHttpPortAmongTheWorkersIsNamedAsOne() throws Exception {
        SelfSigned tls = SelfSigned.create(directory, "127.0.0.1");
        HttpServer other = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        other.start();
        try (Launcher launcher = new Launcher(directory.resolve("launched"))) {
            int withTls = launcher.worker(tls.workerFlags("--dir", "b")).httpPort();
            List<String> addresses = Stream.of(
                            launcher.worker("--dir", "a").httpPort(),
                            withTls,
                            other.getAddress().getPort())
                    .map(port -> "127.0.0.1:" + port)
                    .toList();
            String advice = "an HTTP server answers there; give the worker's --port, not its --http-port";
            assertThat(launcher.run(
                                    "check",
                                    "127.0.0.1:" + withTls,
                                    "--tls.ca",
                                    tls.cert().toString())
                            .output())
                    .contains(advice);

            try (ProcessCluster cluster = plan().workers(0)
                    .taskManagers(1, 1)
                    .set("dovetail.workers", String.join(",", addresses))
                    .set("dovetail.worker-wait", "1 s")
                    .start()) {
                String error =
                        new SelfCheckingJob(directory, SMALL).submitTo(cluster).awaitFailure();

                assertThat(addresses).allSatisfy(address -> assertThat(error).contains(address + " (" + advice));
                assertThat(error).doesNotContain("no answer");
            }
        } finally {
            other.stop(0);
        }
    }

    private ProcessCluster.Builder plan() {
        return ProcessCluster.in(directory).workers(1);
    }

    private Path settings() {
        return directory.resolve("conf/config.yaml");
    }

    /** Applies to the processes that start from now on. */
    private void removeFromSettings(String text) throws IOException {
        List<String> lines = Files.readAllLines(settings());
        Files.write(
                settings(), lines.stream().filter(line -> !line.contains(text)).toList());
    }
}
