package io.dovetail.it.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.testing.Launcher.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Directories that share their file system, or their contents, with something else. */
class SharedDirectoryIT extends DirectoryFixture {
    @Test
    void aFileSystemCountsOnceHoweverManyDirectoriesAndNamesLeadToIt() throws Exception {
        Path first = Files.createDirectory(scratch.resolve("first"));
        Path link = Files.createSymbolicLink(scratch.resolve("link"), first);

        Run worker = worker(first, scratch.resolve("second"), first + "/", link, first.resolve("nested"));

        JsonNode state = state(worker);
        assertThat(state.path("disks")).hasSize(3);
        assertThat(worker.output()).contains("--dir names " + first + " twice, the second time as " + link);
        assertThat(state.path("capacity-bytes").asLong())
                .isEqualTo(first.toFile().getTotalSpace());
        assertThat(worker.get("/overview").path("capacity-bytes")).isEqualTo(state.path("capacity-bytes"));
        long free = data.status(worker).freeBytes();
        assertThat(free).isPositive().isLessThan(first.toFile().getUsableSpace() * 3 / 2);
        assertThat(state.path("free-bytes").asLong()).isCloseTo(free, withinPercentage(25));
    }

    @Test
    @Tag("faults")
    void anotherUsersDirectoryKeepsItsModeAndTheDataInItIsPrivate() throws Exception {
        assumeTrue(System.getProperty("user.name").equals("root"), "Only root can give a directory away.");
        Path theirs = Files.createDirectory(scratch.resolve("theirs"));
        Files.setPosixFilePermissions(theirs, PosixFilePermissions.fromString("rwxrwxrwx"));
        Files.setAttribute(theirs, "unix:uid", 65534);
        launcher.wrappedIn("setpriv", "--bounding-set=-all", "--inh-caps=-all");

        Run worker = worker(theirs);
        data.write(worker, 0);

        data.verify(worker, 0);
        assertThat(worker.output()).contains("Others may list " + theirs);
        assertThat(Files.getPosixFilePermissions(theirs)).isEqualTo(PosixFilePermissions.fromString("rwxrwxrwx"));
        assertThat(Files.getPosixFilePermissions(theirs.resolve("epochs")))
                .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    }

    @Test
    @Tag("faults")
    void theSubvolumesOfABtrfsCountOnce() throws Exception {
        String mount = "cd \"$0\"; mount -o loop image pool; ";
        String make = "cd \"$0\"; mkdir pool other; truncate -s 256M image; mkfs.btrfs -q image; " + mount
                + "btrfs subvolume create pool/a; btrfs subvolume create pool/b; btrfs subvolume create pool/c";
        Process made = new ProcessBuilder("unshare", "--mount", "sh", "-ec", make, scratch.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(made.getInputStream().readAllBytes(), UTF_8);
        assumeTrue(made.waitFor() == 0, "This needs root, loop devices, Btrfs and btrfs-progs: " + output);
        String enter = mount + "mount -o subvol=c \"$(findmnt -no SOURCE pool)\" other; exec \"$@\"";
        launcher.wrappedIn("unshare", "--mount", "sh", "-ec", enter, scratch.toString());

        Run worker = worker(scratch + "/pool/a", scratch + "/pool/b/below", scratch + "/other");

        assertThat(state(worker).path("disks")).hasSize(3);
        assertThat(state(worker).path("capacity-bytes").asLong()).isEqualTo(256L << 20);
        assertThat(data.status(worker).freeBytes()).isBetween(1L, 256L << 20);
    }

    @Test
    void aDisksRootKeepsEverythingThatOthersHaveThere() throws Exception {
        Path root = scratch.resolve("disk");
        for (String name : List.of(
                "jobs/nightly.job",
                "jobs/nightly.job.new",
                "jobs/running/a",
                "epochs/12",
                "lock",
                "probe",
                "peers",
                "drain")) {
            Files.createDirectories(root.resolve(name).getParent());
            Files.writeString(root.resolve(name), "the team's");
        }
        Path bare = Files.createDirectories(scratch.resolve("bare/jobs")).getParent();
        Map<Path, String> before = describe(root, bare);

        Run worker = worker(root, bare);
        data.write(worker, 0);
        data.record(worker, 1, "ours");
        worker.terminate();
        Run restarted = worker(root, bare);

        data.verify(restarted, 0);
        assertThat(jobNames(restarted)).containsExactly("ours");
        assertThat(describe(root, bare)).isEqualTo(before);
        assertThat(restarted.output()).doesNotContain("WARN");
    }

    @Test
    @Tag("faults")
    void aDirectoryThatOthersMoveIntoKeepsItsDataAndGivesUpTheNameJobs() throws Exception {
        Path root = scratch.resolve("disk");
        Run first = worker(root);
        data.write(first, 0);
        data.record(first, 1, "earlier");
        first.kill();
        List<Path> theirs =
                List.of(root.resolve("jobs/nightly.job.new"), root.resolve("jobs/running"), root.resolve("probe"));
        for (Path file : theirs) {
            Files.writeString(file, "the team's");
        }
        for (Path directory : List.of(root, root.resolve("jobs"))) {
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxr-x"));
        }

        Run worker = worker(root);
        data.record(worker, 2, "later");

        data.verify(worker, 0);
        eventually(() -> assertThat(jobNames(worker)).containsExactlyInAnyOrder("earlier", "later"));
        assertThat(namesIn(root.resolve("jobs"))).containsExactlyInAnyOrder("nightly.job.new", "running");
        assertThat(theirs).allSatisfy(file -> assertThat(file).hasContent("the team's"));
        assertThat(List.of(modeOf(root), modeOf(root.resolve("jobs")))).containsOnly("rwxrwxr-x");

        worker.kill();
        Files.delete(root.resolve("dovetail.properties"));
        Run withNewId = worker(root);
        data.verify(withNewId, 0);
        assertThat(jobNames(withNewId)).containsExactlyInAnyOrder("earlier", "later");
    }

    /** Returns the mode and the content of everything but the worker's own subdirectory. */
    private static Map<Path, String> describe(Path... roots) throws IOException {
        Map<Path, String> all = new TreeMap<>();
        for (Path root : roots) {
            try (Stream<Path> paths = Files.walk(root)) {
                for (Path path : paths.toList()) {
                    if (!path.startsWith(root.resolve("dovetail-data"))) {
                        all.put(path, modeOf(path) + (Files.isDirectory(path) ? "" : Files.readString(path)));
                    }
                }
            }
        }
        return all;
    }

    private static String modeOf(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }
}
