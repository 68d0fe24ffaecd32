package io.dovetail.it.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import io.dovetail.api.auth.Secret;
import io.dovetail.testing.Launcher;
import io.dovetail.testing.Launcher.Run;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.Programs;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.SelfSigned;
import io.dovetail.testing.internal.Shape;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Host names as Compose and Docker make them, and a node's long name as the zone. */
class HostNamesIT {
    private static final String CONTAINER_ID = "123456789012";
    private static final String NODE =
            "gke-analytics-production-europe-west4-shuffle-pool-0a1b2c3d.c.project.internal-";
    private static final List<String> NAMES = List.of(
            "stack_worker",
            "stack_worker.",
            "stack_worker_1.stack_default",
            "a.b.stack_default",
            "w.1st",
            "other_name",
            CONTAINER_ID);

    @TempDir
    Path directory;

    private Launcher launcher;
    private String hostsOption;

    @BeforeEach
    void mapNames() throws IOException {
        Path hosts = Files.writeString(directory.resolve("hosts"), "127.0.0.1 localhost " + String.join(" ", NAMES));
        hostsOption = "-Djdk.net.hosts.file=" + hosts;
        launcher = new Launcher(directory).variable("JAVA_TOOL_OPTIONS", hostsOption + " -XX:TieredStopAtLevel=1");
    }

    @AfterEach
    void stop() {
        launcher.close();
    }

    @Test
    void workersWithoutKeysGoByTheNamesThatTheyAreBoundTo() throws IOException {
        Run other = launcher.workerBoundTo(
                CONTAINER_ID, "--dir", "a", "--advertise", "stack_worker_1.stack_default", "--zone", NODE + "a");
        Run asked = launcher.workerBoundTo(
                "stack_worker", "--dir", "b", "--peers", CONTAINER_ID + ":" + other.port(), "--zone", NODE + "b");

        succeeds("status", "--url", "HTTP://Stack_Worker.:" + asked.httpPort() + "/");
        succeeds("check", "--url", CONTAINER_ID + ":" + other.httpPort());
        succeeds("jobs", "--url", "[::ffff:127.0.0.1]:" + asked.httpPort());
        assertThat(launcher.run("jobs", "--url", "other_name:" + asked.httpPort())
                        .output())
                .contains("any other name may be another site's");
        JsonNode workers = asked.get("/workers");
        assertThat(workers.findValuesAsText("advertised"))
                .containsExactly("stack_worker_1.stack_default:" + other.port());
        // Earlier releases refuse a message with a longer zone.
        assertThat(workers.findValuesAsText("zone"))
                .hasSize(2)
                .doesNotHaveDuplicates()
                .allMatch(zone -> zone.matches("gke-analytics-[a-z0-9.-]{49}"));
    }

    @Test
    @Tag("faults")
    @Tag("more-faults")
    void certificatesAreCheckedAgainstSuchNamesByCommandsWorkersAndFlink() throws Exception {
        SelfSigned tls =
                certificate("/CN=other_name", "DNS:Stack_Worker,DNS:*.stack_default,DNS:w.1st,DNS:" + CONTAINER_ID);
        String ca = "--tls.ca=" + tls.cert();
        String secret = Secret.random().reveal();
        Path keys = Files.writeString(directory.resolve("keys"), "etl=" + secret);
        String key = "--keys=" + keys;
        Run other = launcher.worker(tls.workerFlags("--dir", "a", key, "--advertise", "stack_worker_1.stack_default"));
        Run asked = launcher.worker(tls.workerFlags("--dir", "b", key, "--peers", "stack_worker:" + other.port()));

        assertThat(succeeds("status", ca, key, "--url", "stack_worker.:" + asked.httpPort()))
                .contains("2 of 2 answer");
        succeeds("check", ca, key, "--url", "https://stack_worker_1.stack_default:" + asked.httpPort());
        succeeds("jobs", ca, key, "--url", "w.1st:" + asked.httpPort());
        succeeds("jobs", ca, key, "--url", CONTAINER_ID + ":" + asked.httpPort());
        assertThat(launcher.run("jobs", ca, key, "--url", "other_name:" + asked.httpPort())
                        .output())
                .contains("not for 'other_name'; use one of its names");
        assertThat(launcher.run("jobs", ca, key, "--url", "a.b.stack_default:" + asked.httpPort())
                        .output())
                .contains("not for 'a.b.stack_default'");
        assertThat(launcher.run("check", ca, key, "other_name:" + asked.port()).output())
                .contains("not for 'other_name'; use one of its names");
        assertCurlReaches(asked, tls);

        try (ProcessCluster cluster = ProcessCluster.in(directory.resolve("flink"))
                .workers(0)
                .taskManagers(1, 1)
                .flinkJvmFlags(hostsOption, "-Dio.dovetail.shaded.io.netty.transport.noNative=true")
                .set("dovetail.workers", "STACK_WORKER:" + other.port() + "," + CONTAINER_ID + ":" + asked.port())
                .set("dovetail.replicas", 2)
                .set("dovetail.zone", NODE + "a")
                .set("dovetail.tenant", "etl")
                .set("dovetail.secret", secret)
                .set("dovetail.tls.ca", tls.cert())
                .start()) {
            SelfCheckingJob job = new SelfCheckingJob(directory, Shape.of(1, 1, 100));
            job.submitTo(cluster).awaitSuccess();
            job.verify();
            assertThat(cluster.taskManagers().get(0).log()).contains("slower NIO");
        }
    }

    @Test
    @Tag("faults")
    @Tag("more-faults")
    void workersAndCommandsWorkOverIpv6() throws IOException {
        assumeTrue(NetworkInterface.getByInetAddress(InetAddress.getByName("::1")) != null, "This host has no ::1.");
        Run other = launcher.workerBoundTo("::1", "--dir", "a");
        Run asked = launcher.workerBoundTo("::1", "--dir", "b", "--peers", "[::1]:" + other.port());

        assertThat(succeeds("status", "--url", "[::1]:" + asked.httpPort())).contains("2 of 2 answer");
        succeeds("check", "--url", "http://[::1]:" + asked.httpPort());
    }

    @Test
    @Tag("faults")
    @Tag("more-faults")
    void theJdksTlsEngineTakesSuchANameToo() throws IOException {
        SelfSigned tls = certificate("/CN=worker", "DNS:stack_worker");

        Run worker = launcher.variable("DOVETAIL_JAVA_OPTS", "-Dio.netty.handler.ssl.noOpenSsl=true")
                .worker(tls.workerFlags("--dir", "a", "--advertise", "stack_worker"));

        assertThat(worker.output()).contains("the JDK's engine");
        assertCurlReaches(worker, tls);
    }

    /** Unlike Java, curl and browsers send a name with an underscore in the handshake. */
    private static void assertCurlReaches(Run worker, SelfSigned tls) {
        String place = "stack_worker:" + worker.httpPort();
        assertThat(execute(
                        "curl -sS --noproxy * --resolve " + place + ":127.0.0.1 https://" + place + "/health --cacert",
                        tls.cert().toString()))
                .contains("serving");
    }

    private String succeeds(String... words) {
        Run run = launcher.run(words);
        assertThat(run.awaitExit()).as(run.output()).isZero();
        return run.output();
    }

    /** The JDK's keytool refuses these names. */
    private SelfSigned certificate(String subject, String names) {
        SelfSigned files = new SelfSigned(directory.resolve("tls.crt"), directory.resolve("tls.key"));
        execute(
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj " + subject
                        + " -addext subjectAltName=" + names,
                "-out",
                files.cert().toString(),
                "-keyout",
                files.key().toString());
        return files;
    }

    private static String execute(String line, String... more) {
        List<String> words = new ArrayList<>(Splitter.on(' ').splitToList(line));
        words.addAll(List.of(more));
        return Programs.run(new ProcessBuilder(words));
    }
}
