package io.dovetail.it.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.testing.Launcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the operator's flags do to a real JVM, as a worker and as a command beside it. */
class JvmFlagsIT {
    private static final String OURS = "DOVETAIL_JAVA_OPTS";
    private static final long MB = 1 << 20;

    private Launcher launcher;
    private Path folder;
    private Path dryJava;

    @BeforeEach
    void open(@TempDir Path scratch) throws IOException {
        launcher = new Launcher(scratch);
        folder = launcher.workingDirectory();
        dryJava = scratch.resolve("dry");
        Path java = Files.createDirectories(dryJava.resolve("bin")).resolve("java");
        Files.writeString(java, """
                #!/bin/sh
                [ "$1" = -version ] || set -- --dry-run -XX:+PrintFlagsFinal "$@"
                exec '%s/bin/java' "$@"
                """.formatted(System.getProperty("java.home")));
        Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
    }

    @AfterEach
    void close() {
        launcher.close();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            DOVETAIL_JAVA_OPTS | -Da=b                                              |  256
            DOVETAIL_JAVA_OPTS | -Xmx300m                                           |  300
            DOVETAIL_JAVA_OPTS | -XX:MaxHeapSize=300m                               |  300
            DOVETAIL_JAVA_OPTS | -XX:MaxRAM=4g                                      | 1024
            DOVETAIL_JAVA_OPTS | -XX:MaxRAM=4g -XX:MaxRAMPercentage=12.5            |  512
            DOVETAIL_JAVA_OPTS | -XX:ErgoHeapSizeLimit=300m                         |  300
            DOVETAIL_JAVA_OPTS | -Xms400m                                           |  400
            DOVETAIL_JAVA_OPTS | -Xms1G -Xms64m                                     |  256
            DOVETAIL_JAVA_OPTS | -Xms419430400                                      |  400
            DOVETAIL_JAVA_OPTS | -XX:InitialHeapSize=409600k                        |  400
            DOVETAIL_JAVA_OPTS | -XX:MinHeapSize=400m                               |  400
            DOVETAIL_JAVA_OPTS | -XX:InitialRAMPercentage=0.001                     |  256
            DOVETAIL_JAVA_OPTS | "-Da=b -Xmx300m"                                   |  300
            DOVETAIL_JAVA_OPTS | '-Xmx300m' -Da="b -Xmx1g c" -Db=it's               |  300
            DOVETAIL_JAVA_OPTS | --add-opens java.base/java.io=ALL-UNNAMED -Xmx300m |  300
            JAVA_TOOL_OPTIONS  | -Xmx300m                                           |  300
            JAVA_TOOL_OPTIONS  | -Da="b -Xmx1g"                                     |  256
            JAVA_TOOL_OPTIONS  | -Xms400m                                           |  400
            JDK_JAVA_OPTIONS   | "-Xmx300m"                                         |  300
            JDK_JAVA_OPTIONS   | -XX:MaxRAM=4g                                      | 1024
            _JAVA_OPTIONS      | -XX:MaxRAM=4g                                      | 1024
            _JAVA_OPTIONS      | -Xms400m                                           |  400
            """)
    void theOperatorsHeapWins(String variable, String flags, long megabytes) {
        launcher.variable(variable, flags);
        assertThat(effect("MaxHeapSize")).isEqualTo(megabytes * MB);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-XX:MaxRAMPercentage=30",
                "-XX:MaxRAMFraction=3 -XX:+IgnoreUnrecognizedVMOptions",
                "-XX:InitialRAMPercentage=30",
                "-XX:InitialRAMFraction=3 -XX:+IgnoreUnrecognizedVMOptions",
                "-XX:MinRAMPercentage=30",
                "-XX:+AggressiveHeap",
                "-XX:NewSize=300m",
                "-Xmn300m",
                "-XX:SoftMaxHeapSize=300m"
            })
    void theHeapFollowsTheMachinesMemory(String flags) {
        launcher.variable(OURS, flags);
        assertThat(effect("MaxHeapSize")).isGreaterThan(300 * MB);
    }

    @Test
    void linesMayEndInAnyWay() {
        launcher.variable(OURS, "\r\n  -XX:MaxRAM=4g \\\n\t-XX:MaxRAMPercentage=50\r\n-Xss1m\r");
        assertThat(effect("MaxHeapSize")).isEqualTo(2048 * MB);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            DOVETAIL_JAVA_OPTS | @"the flags"                 | -XX:MaxRAM=4g           | 1024
            DOVETAIL_JAVA_OPTS | @"the flags"                 | -Da=b # -Xmx1g          |  256
            JDK_JAVA_OPTIONS   | "@the flags"                 | "-Xmx300m" # It's small |  300
            JAVA_TOOL_OPTIONS  | -XX:VMOptionsFile='the flags' | -Xmx300m               |  300
            DOVETAIL_JAVA_OPTS | -XX:Flags='the flags'        | MaxRAM=4g               | 1024
            """)
    void soDoesTheHeapInAFile(String variable, String flags, String line, long megabytes) throws IOException {
        Files.writeString(folder.resolve("the flags"), line + "\r\n");
        launcher.variable(variable, flags);
        assertThat(effect("MaxHeapSize")).isEqualTo(megabytes * MB);
    }

    @Test
    void theOtherDefaultsGiveWayToo() {
        assertThat(effect("MaxDirectMemorySize")).isEqualTo(256 * MB);
        assertThat(finalFlag("ExitOnOutOfMemoryError")).isEqualTo("true");

        launcher.variable("JAVA_TOOL_OPTIONS", "-XX:MaxDirectMemorySize=1g -XX:-ExitOnOutOfMemoryError");
        assertThat(effect("MaxDirectMemorySize")).isEqualTo(1024 * MB);
        assertThat(finalFlag("ExitOnOutOfMemoryError")).isEqualTo("false");
    }

    @Test
    void explainsFlagsThatCannotBeRead() throws IOException {
        launcher.variable(OURS, "-Dpassword=open sesame");
        assertThat(launcher.refusal("--dir", "data"))
                .contains("Word 2 of DOVETAIL_JAVA_OPTS is not a JVM flag")
                .doesNotContain("sesame");

        launcher.variable(OURS, "@flags");
        assertThat(launcher.refusal("--dir", "data")).contains(OURS, "flags, which is missing");

        Files.writeString(folder.resolve("flags"), "@flags");
        assertThat(launcher.refusal("--dir", "data")).contains("includes itself");
    }

    @Test
    void commandsWorkBesideAWorkerWithPortsAgentsAndLogs() throws IOException {
        endsWithItsRecording(workerAfterCommands(OURS, workersFlags()).terminate());
    }

    @Tag("faults")
    @Tag("more-faults")
    @ParameterizedTest
    @ValueSource(strings = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"})
    void andWithThoseInJavasOwnVariables(String variable) throws IOException {
        endsWithItsRecording(workerAfterCommands(variable, workersFlags()).terminate());
    }

    @Tag("faults")
    @Tag("more-faults")
    @Test
    void andADrainWithThoseInAFile() throws IOException {
        Files.writeString(folder.resolve("flags"), workersFlags());
        Launcher.Run worker = workerAfterCommands(OURS, "@flags");
        succeeds("drain", "--url", worker.url());
        endsWithItsRecording(worker.awaitExit());
    }

    @ParameterizedTest
    @ValueSource(strings = {OURS, "JAVA_TOOL_OPTIONS", "@"})
    void commandsKeepSystemProperties(String source) throws IOException {
        // Unlike a trust store or a proxy, this property shows in the output, character for character.
        String value = " a \"b\\c\" $HOME `d` * #";
        String flag = "-Dline.separator='" + value + "'";
        if (source.equals("@")) {
            Files.writeString(folder.resolve("flags"), flag.replace("\\", "\\\\"));
            launcher.variable("JDK_JAVA_OPTIONS", "@flags");
        } else {
            launcher.variable(source, flag);
        }
        assertThat(succeeds("--version")).startsWith("Dovetail ").endsWith(value);
    }

    @Test
    void needsNoTemporaryFolderForEpollAndSaysSoIfThatDoesNotLoad() {
        // Not even root can create a file there.
        String unwritable = "-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=/proc/self";
        launcher.variable(OURS, unwritable);
        Launcher.Run worker = launcher.worker("--dir", "one");
        await().untilAsserted(() -> assertThat(worker.output()).contains("(epoll)"));

        launcher.variable(OURS, unwritable + " -Djava.library.path=.");
        assertThat(launcher.worker("--dir", "two").output()).contains("slower NIO", "to /proc/self");
    }

    private String workersFlags() throws IOException {
        String jmx = "-Dcom.sun.management.jmxremote.";
        return String.join(
                "\n",
                jmx + "port=" + Launcher.freePort(),
                jmx + "host=127.0.0.1",
                jmx + "authenticate=false",
                jmx + "ssl=false",
                "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:" + Launcher.freePort(),
                "-javaagent:" + agent() + "=" + Launcher.freePort(),
                "-Xlog:gc*:file=gc.log",
                "-XX:StartFlightRecording=filename=recording.jfr",
                "-Dorg.slf4j.simpleLogger.logFile=worker.log",
                "-XX:+PrintCommandLineFlags -XX:+UseParallelGC -Xms300m -XX:+AlwaysPreTouch -XX:TieredStopAtLevel=1");
    }

    private Launcher.Run workerAfterCommands(String variable, String flags) throws IOException {
        Launcher.Run worker = launcher.variable(variable, flags).worker("--dir", "data");
        assertThat(worker.output()).containsOnlyOnce(PortAgent.GREETING).contains("+AlwaysPreTouch");

        assertThat(succeeds("status", "--json", "--url", worker.url())).startsWith("{");
        assertThat(succeeds("keygen", "etl").strip()).matches("etl=\\S+");
        assertThat(succeeds("worker", "--dir", "data", "--show-settings")).doesNotContain(PortAgent.GREETING);
        succeeds("check", worker.address());
        // A second JVM would have rotated the first file, and written the second at its exit.
        assertThat(folder.resolve("gc.log.0")).doesNotExist();
        assertThat(folder.resolve("recording.jfr")).isEmptyFile();
        assertThat(folder.resolve("worker.log")).content().contains(worker.address());
        return worker;
    }

    private void endsWithItsRecording(int status) {
        assertThat(status).isZero();
        assertThat(folder.resolve("recording.jfr")).isNotEmptyFile();
    }

    private String succeeds(String... words) {
        Launcher.Run run = launcher.run(words);
        assertThat(run.awaitExit()).as(run.output()).isZero();
        return run.output();
    }

    private Path agent() throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", PortAgent.class.getName());
        String name = PortAgent.class.getName().replace('.', '/') + ".class";
        Path jar = folder.resolve("agent.jar");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
                var code = PortAgent.class.getResourceAsStream("/" + name)) {
            out.putNextEntry(new JarEntry(name));
            code.transferTo(out);
        }
        return jar;
    }

    private long effect(String flag) {
        return Long.parseLong(finalFlag(flag));
    }

    /** Returns what a worker's JVM makes of the flags. With --dry-run, it ends before the worker's code runs. */
    private String finalFlag(String name) {
        launcher.variable("JAVA_HOME", dryJava.toString());
        String output = succeeds("worker");
        Matcher value = Pattern.compile(" " + name + " +:?= (\\S+)").matcher(output);
        assertThat(value.find()).as(output).isTrue();
        return value.group(1);
    }
}
