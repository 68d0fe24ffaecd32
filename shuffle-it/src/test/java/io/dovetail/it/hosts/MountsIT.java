package io.dovetail.it.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.api.Ids;
import io.dovetail.testing.Launcher.Run;
import io.dovetail.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Workers on real mounts, in a user and mount namespace of the test's own. They run there without privileges. */
@Tag("faults")
class MountsIT extends DirectoryFixture {
    private Process namespace;
    private final List<String> enter = new ArrayList<>();

    @BeforeEach
    void makeNamespace() throws IOException {
        namespace = new ProcessBuilder("unshare", "--map-root-user", "--mount", "sh", "-c", "echo ready; exec cat")
                .redirectErrorStream(true)
                .start();
        assertThat(namespace.inputReader().readLine()).isEqualTo("ready");
        enter.addAll(
                List.of("nsenter", "--target", "" + namespace.pid(), "--user", "--mount", "--preserve-credentials"));
        List<String> wrapper = new ArrayList<>(enter);
        wrapper.addAll(List.of("setpriv", "--bounding-set=-all", "--inh-caps=-all"));
        launcher.wrappedIn(wrapper.toArray(String[]::new));
    }

    @AfterEach
    void endNamespace() {
        namespace.destroy();
    }

    @Test
    void aDiskThatIsNotMountedIsNotTakenForANewOne() throws Exception {
        Path good = scratch.resolve("good");
        Path point = scratch.resolve("mnt");
        shell("mkdir disk mnt; mount -t tmpfs -o size=256m disk disk; mount --bind disk mnt");
        Path directory = point.resolve("dovetail");
        Run alone = worker(directory);
        data.write(alone, 0);
        alone.kill();
        Run both = worker(directory, good);
        eventually(
                () -> assertThat(good.resolve("dovetail.properties")).content().contains(point.toString()));
        both.kill();
        shell("umount mnt");

        worker(directory, good).kill();
        Run worker = worker(directory, good);

        awaitObstacle(worker, directory, "its disk is not mounted at " + point);
        assertThat(namesIn(point)).isEmpty();
        shell("mount --bind disk mnt");
        data.verify(worker, 0);
        awaitNoObstacle(worker);

        worker.kill();
        shell("umount mnt; mount -t tmpfs -o size=256m new mnt");
        assertThat(obstacles(worker(directory, good))).as("with a new disk").isEmpty();
    }

    @Test
    void aDiskThatIsMountedOverTheWorkersDirectoryIsLeftAlone() throws Exception {
        Path point = scratch.resolve("mnt");
        shell("mkdir disk mnt; mount -t tmpfs -o size=256m,mode=755 disk disk");
        Path other = scratch.resolve("other");
        Run earlier = worker(scratch.resolve("disk"));
        data.write(earlier, 0);
        earlier.kill();
        assertThat(shell("stat -c %a disk")).as("the mode of a disk's root").isEqualTo("755");
        worker(scratch.resolve("disk"), other).kill();
        Run early = worker(point, other);

        shell("mount --bind disk mnt");

        awaitObstacle(early, point, "now holds other data", "restart the worker");
        early.kill();
        Run mounted = worker(point, other);
        data.verify(mounted, 0);

        eventually(
                () -> assertThat(other.resolve("dovetail.properties")).content().contains(point.toString()));
        mounted.kill();
        shell("umount mnt");
        // The mount point now has the marker that the early worker left there.
        awaitObstacle(worker(point, other), point, "its disk is not mounted");
    }

    @Test
    void aVolumeThatReportsNoSizeTakesData() throws Exception {
        shell("mkdir ram; mount -t ramfs ram ram");

        Run worker = worker(scratch.resolve("ram"));

        assertThat(obstacles(worker)).isEmpty();
        assertThat(data.status(worker).freeBytes()).isPositive();
        data.write(worker, 0);
        data.verify(worker, 0);
        assertThat(worker.output()).contains("reports no size");
        assertThat(launcher.run("status", "--url", worker.url()).output())
                .contains("free space unknown")
                .doesNotContain(" 0 B");
    }

    @Test
    void anElasticVolumeOfEightExbibytesIsNotFull() throws Exception {
        shell("mkdir a b; mount -t tmpfs -o size=8e a a; mount -t tmpfs -o size=8e b b");

        Run worker = worker(scratch.resolve("a"), scratch.resolve("b"));

        assertThat(obstacles(worker)).isEmpty();
        assertThat(data.status(worker).freeBytes()).isGreaterThan(1L << 50);
    }

    @Test
    void twoFileSystemsCountTwiceAndASecondMountOfOneDoesNot() throws Exception {
        shell(
                "mkdir a b again; mount -t tmpfs -o size=256m a a; mount -t tmpfs -o size=256m b b; mount --bind a again");

        Run worker = worker(scratch + "/a/1", scratch + "/b", scratch + "/again/2", scratch + "/again/1");

        JsonNode state = state(worker);
        assertThat(state.path("disks")).hasSize(3);
        assertThat(state.path("capacity-bytes").asLong()).isEqualTo(512L << 20);
        assertThat(data.status(worker).freeBytes()).isBetween(470L << 20, 480L << 20);
    }

    @Test
    void eachFaultOfADiskIsNamedAtTheStartAndWhileRunning() throws Exception {
        shell("for d in readonly full inodes; do mkdir $d; mount -t tmpfs -o size=32m,nr_inodes=20 $d $d; done");
        shell("mkdir denied");
        Path readOnly = scratch.resolve("readonly/data");
        Path full = scratch.resolve("full/data");
        Path inodes = scratch.resolve("inodes/data");
        Path denied = scratch.resolve("denied/data");
        Object[] dirs = {readOnly, full, inodes, denied, scratch.resolve("good")};
        Run running = worker(dirs);

        shell("mount --bind readonly readonly; mount -o remount,bind,ro readonly; chmod 0 denied");
        shell("cat /dev/zero >full/other || true; seq 30 | (cd inodes; xargs touch) || true");

        awaitObstacle(running, readOnly, "its file system is read-only");
        awaitObstacle(running, full, "is full");
        awaitObstacle(running, inodes, "out of inodes");
        awaitObstacle(running, denied, "permission denied on " + denied.getParent(), "the mode ---------");
        running.kill();

        Run restarted = worker(dirs);

        awaitObstacle(restarted, readOnly, "is unusable", "its file system is read-only");
        awaitObstacle(restarted, full, "is full");
        awaitObstacle(restarted, inodes, "out of inodes");
        awaitObstacle(restarted, denied, "is unusable", "permission denied on " + denied.getParent());
        data.write(restarted, 0);
        shell("umount readonly; chmod 700 denied; rm full/other inodes/[0-9]*");
        awaitNoObstacle(restarted);
    }

    @Test
    void anUnreadableJobAndAnUnwritableMarkerAreNamed() throws Exception {
        shell("mkdir a b; mount -t tmpfs -o size=256m a a; mount -t tmpfs -o size=256m b b");
        Path directory = scratch.resolve("a/data");
        Path epoch = directory.resolve("epochs/" + Ids.format(StoredData.EPOCH));
        Run before = worker(directory);
        data.write(before, 0);
        assertThatThrownBy(() -> data.open(before, 1, 1L << 30)).hasMessageContaining("bytes on any one disk");
        before.kill();
        shell("chmod 0 " + epoch);

        Run worker = worker(directory);

        assertThatThrownBy(() -> data.open(worker, 2, 0)).hasMessageContaining("the job's directory cannot be read");
        eventually(() -> assertThat(worker.output())
                .contains("Cannot bring " + epoch + " up to date yet: permission denied on " + epoch));
        shell("chmod 700 " + epoch);
        data.verify(worker, 0);
        eventually(() -> assertThat(worker.output()).contains(epoch + " can be read again"));

        shell("mount --options-mode ignore -o remount,size=0 a");
        awaitObstacle(worker, directory, "does not report its size any more");
        worker.kill();

        shell("chmod 500 " + directory);
        Run withNewDisk = worker(directory, scratch.resolve("b/data"));
        eventually(() -> assertThat(withNewDisk.output())
                .contains("Cannot update dovetail.properties in " + directory + ": permission denied on " + directory));
    }

    @Test
    void aDirectoryThatAnotherUserHasRunAWorkerInSaysSo() throws Exception {
        Path directory = scratch.resolve("data");
        worker(directory).kill();
        Files.setPosixFilePermissions(directory.resolve("lock"), Set.of());

        assertThat(refusal(directory)).contains("permission denied on " + directory.resolve("lock"), "the owner root");
    }

    /** Runs commands in the namespace, in the scratch directory, and returns their output. */
    private String shell(String commands) {
        ProcessBuilder command = new ProcessBuilder(new ArrayList<>(enter));
        command.command().addAll(List.of("sh", "-ec", "cd \"$0\"; " + commands, scratch.toString()));
        return Programs.run(command).strip();
    }
}
