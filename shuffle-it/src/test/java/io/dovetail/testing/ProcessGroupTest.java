package io.dovetail.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class ProcessGroupTest {
    private ProcessGroup group;

    @BeforeEach
    void open(@TempDir Path directory) {
        group = new ProcessGroup(directory);
    }

    @AfterEach
    void close() {
        group.close();
    }

    @Test
    void freezesThawsRestartsAndKills() {
        ChildProcess child = shell(group, "echo started; exec sleep 600");
        await().until(() -> child.log().equals("started\n"));
        child.freeze();
        await().until(() -> state(child.pid()) == 'T');
        child.thaw();
        await().until(() -> state(child.pid()) == 'S');

        long first = child.pid();
        child.restart();
        assertThat(ProcessHandle.of(first)).isEmpty();
        await().until(() -> child.log().equals("started\nstarted\n"));

        group.close();
        assertThat(child.isAlive()).isFalse();
        assertThatThrownBy(child::restart).hasMessageContaining("closed");
    }

    @Test
    void aLeakInALogFailsTheTest() {
        shell(group, "echo 'ERROR ResourceLeakDetector - LEAK: ByteBuf.release() was not called'")
                .awaitExit();
        assertThatThrownBy(group::close).isInstanceOf(AssertionError.class).hasMessageContaining("LEAK");
    }

    @Test
    void aProcessThatDiesAtItsStartIsReportedWithItsLog() {
        ChildProcess child = shell(group, "echo the cause; exit 3");
        child.awaitExit();
        assertThatThrownBy(child::awaitReady).hasMessageContainingAll("Exit status 3", "the cause");
    }

    @Test
    void evenAFrozenProcessEndsWithAKilledJvm() {
        ProcessBuilder command = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:-UsePerfData",
                "-cp",
                System.getProperty("java.class.path"),
                Parent.class.getName(),
                group.subfolder("parent").toString());
        ChildProcess parent = group.launch(new ChildProcess(group.logFile("parent"), run -> command, run -> {}));
        await().atMost(Duration.ofMinutes(1)).until(() -> parent.log().matches("(?s).*child \\d+\n"));
        long child =
                Long.parseLong(parent.log().replaceFirst("(?s).*child ", "").strip());
        await().until(() -> state(child) == 'T');

        parent.kill();
        await().until(() -> state(child) == 'Z');
    }

    static final class Parent {
        public static void main(String[] arguments) {
            ChildProcess child = shell(new ProcessGroup(Path.of(arguments[0])), "exec sleep 600");
            child.freeze();
            System.gc();
            System.out.println("child " + child.pid());
            child.awaitExit();
        }
    }

    private static ChildProcess shell(ProcessGroup group, String script) {
        return group.launch(new ChildProcess(
                group.logFile(group.nextName("shell")), run -> new ProcessBuilder("sh", "-c", script), run -> {}));
    }

    /** Returns Linux's letter for the state of a process, taking one that is gone as a zombie. */
    private static char state(long pid) {
        try {
            String stat = Files.readString(Path.of("/proc/" + pid + "/stat"));
            return stat.charAt(stat.lastIndexOf(')') + 2);
        } catch (IOException gone) {
            return 'Z';
        }
    }
}
