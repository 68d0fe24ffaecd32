package io.dovetail.it.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.testing.Launcher.Run;
import io.dovetail.testing.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A worker with a directory that it cannot use when it starts, or that goes away later. */
class UnusableDirectoryIT extends DirectoryFixture {
    @Test
    void servesFromTheOtherAndTakesTheDirectoryBackWithItsDataAndJobs() throws Exception {
        Path first = scratch.resolve("first");
        Path second = scratch.resolve("second");
        Run before = worker(first);
        data.write(before, 0);
        data.record(before, 1, "earlier");
        before.kill();
        Run both = worker(first, second);
        String id = state(both).path("id").asText();
        both.kill();
        Path away = Files.move(first, scratch.resolve("away"));
        Files.createSymbolicLink(first, scratch.resolve("unplugged"));

        Run worker = worker(first, second);

        assertThat(state(worker).path("id").asText()).isEqualTo(id);
        Run status = launcher.run("status", "--url", worker.url());
        assertThat(status.awaitExit()).isEqualTo(1);
        assertThat(status.output())
                .contains("1 of 2 disks failed", first + " is unusable: " + first + " is a link to nothing");
        assertThat(worker.text("/metrics")).contains("dovetail_disk_failed{dir=\"" + first + "\"} 1");
        data.write(worker, 1);
        data.verify(worker, 1);
        data.record(worker, 2, "meanwhile");

        Files.move(away, scratch.resolve("unplugged"));

        data.verify(worker, 0);
        awaitNoObstacle(worker);
        eventually(() -> assertThat(jobNames(worker)).containsExactlyInAnyOrder("earlier", "meanwhile"));
        assertThat(refusal(first)).contains("in use by another worker");
        worker.kill();
        Run restarted = worker(first, second);
        assertThat(jobNames(restarted)).containsExactlyInAnyOrder("earlier", "meanwhile");
        data.verify(restarted, 0);
        data.verify(restarted, 1);
    }

    @Test
    @Tag("faults")
    void namesEachCauseAndRecoversFromIt() throws Exception {
        Path file = Files.createFile(scratch.resolve("file"));
        Path belowAFile = Files.createFile(scratch.resolve("other file")).resolve("a/b");
        Path loop = Files.createSymbolicLink(scratch.resolve("loop"), scratch.resolve("loop"));
        Path damaged = Files.createDirectory(scratch.resolve("damaged"));
        Path marker = Files.createFile(damaged.resolve("dovetail.properties"));
        String[] causes = {
            file + " is not a directory",
            scratch.resolve("other file") + " is not a directory",
            "Too many levels of symbolic links",
            marker + " is damaged; delete it"
        };

        assertThat(refusal(file, belowAFile, loop, damaged)).contains(causes);
        Run worker = worker(file, belowAFile, loop, damaged, scratch.resolve("good"));

        assertThat(String.join("\n", obstacles(worker))).contains(causes);
        assertThat(worker.output()).contains(causes);
        for (Path cause : new Path[] {file, scratch.resolve("other file"), loop, marker}) {
            Files.delete(cause);
        }
        awaitNoObstacle(worker);
        assertThat(state(worker).path("disks")).hasSize(5);

        Path newer = Files.createDirectory(scratch.resolve("newer"));
        Files.writeString(newer.resolve("dovetail.properties"), "format=7\n");
        assertThat(refusal(scratch.resolve("new"), newer)).contains("disk format version 7", "run a newer worker");
        assertThat(namesIn(newer)).containsExactly("dovetail.properties");
    }

    @Test
    @Tag("faults")
    void aDrainWaitsForADirectoryThatMayHoldAJobsDataAndIsRecordedThere() throws Exception {
        Path late = Files.createFile(scratch.resolve("late"));
        Run worker = worker(scratch.resolve("good"), late);
        data.write(worker, 0);

        assertThatThrownBy(() -> data.verify(worker, 1, 300))
                .hasMessageContainingAll("only on a failed disk", late + " is not a directory");

        worker.post("/drain");

        eventually(() -> assertThat(worker.get("/drain").path("obstacle").asText())
                .contains(late + " is not a directory", "restart the worker without that --dir"));
        Files.delete(late);
        eventually(() -> assertThat(late.resolve("drain")).exists());
        eventually(
                () -> assertThat(worker.get("/drain").path("obstacle").asText()).contains("no other worker can take"));
    }

    @Test
    @Tag("faults")
    void aDirectoryThatIsLostWhileTheWorkerRunsIsNotCalledFull() throws Exception {
        Path deleted = scratch.resolve("deleted");
        Path emptied = scratch.resolve("emptied");
        Path replaced = scratch.resolve("replaced");
        Run worker = worker(deleted, emptied, replaced);

        for (Path directory : new Path[] {deleted, emptied, replaced}) {
            Files.move(directory, Path.of(directory + "-away"));
        }
        Files.createDirectory(emptied);
        Files.createFile(replaced);

        awaitObstacle(worker, deleted, "it is gone", "mount its disk again");
        awaitObstacle(worker, emptied, "it has no dovetail.properties any more");
        awaitObstacle(worker, replaced, replaced + " is not a directory");
        assertThat(worker.output()).doesNotContain("is full", "Exception");
        assertThat(namesIn(emptied)).isEmpty();
    }

    @Test
    @Tag("faults")
    void aWorkerThatCanOpenNoFileSaysSo() throws Exception {
        Run worker = worker(scratch.resolve("data"));

        limitOpenFiles(worker, 1);

        eventually(() -> assertThat(worker.output()).contains("the worker has too many open files; raise ulimit -n"));
        limitOpenFiles(worker, 1000);
        awaitNoObstacle(worker);
    }

    private static void limitOpenFiles(Run worker, int limit) {
        Programs.run("prlimit", "--pid=" + worker.process().pid(), "--nofile=" + limit + ":");
    }

    @Test
    @Tag("faults")
    void aDeletedLockIsTakenAgain() throws Exception {
        Path directory = scratch.resolve("data");
        worker(directory);

        Files.delete(directory.resolve("lock"));

        eventually(() -> assertThat(directory.resolve("lock")).exists());
        assertThat(refusal(directory)).contains("in use by another worker");
    }
}
