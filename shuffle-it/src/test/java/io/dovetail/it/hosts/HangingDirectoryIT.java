package io.dovetail.it.hosts;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.testing.Launcher;
import io.dovetail.testing.Launcher.Run;
import io.dovetail.testing.Programs;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** Disks that hang, as a file does that has become a named pipe. */
@Tag("faults")
@Tag("more-faults")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class HangingDirectoryIT extends DirectoryFixture {
    private static Launcher shared;
    private static Path stalling;
    private static Run running;

    /** A running worker notices a hang after 20 s, which pass during the other tests. */
    @BeforeAll
    static void hangUnderARunningWorker(@TempDir Path directory) throws IOException {
        shared = new Launcher(directory);
        stalling = directory.toRealPath().resolve("stalling");
        running = shared.worker("--dir=" + stalling, "--dir=good");
        Files.move(
                SavedFiles.makePipe(directory.resolve("pipe")), stalling.resolve("dovetail.properties"), ATOMIC_MOVE);
    }

    @AfterAll
    static void stopTheRunningWorker() {
        shared.close();
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aRunningWorkerNamesTheDirectoryAndServesFromTheOther() throws Exception {
        awaitObstacle(running, stalling, "has not answered for 20 s");
        data.write(running, 0);
        data.verify(running, 0);
    }

    @Test
    void directoriesThatHangAtTheStartHoldUpNoOtherAndJoinLater() throws Exception {
        Path atLock = Files.createDirectory(scratch.resolve("at-lock"));
        Path marker = SavedFiles.makePipe(atLock.resolve("dovetail.properties"));
        Path atLoad = directoryWithData();
        Path journal = hangingJournal(atLoad, "0000000000000001");

        Run worker = worker(atLock, atLoad, scratch.resolve("good"));

        assertThat(obstacles(worker))
                .containsExactlyInAnyOrder(
                        atLock + " is unusable: it has not answered for 10 s", atLoad + " is being loaded");
        data.write(worker, 1);
        data.verify(worker, 1);
        release(marker);
        release(journal);
        data.verify(worker, 0);
        awaitNoObstacle(worker);
        eventually(() -> assertThat(jobNames(worker)).containsExactly("earlier"));
        assertThat(state(worker).path("disks")).hasSize(3);
    }

    @Test
    void theStartWaitsForADirectoryThatIsOnlySlow() throws Exception {
        Path slow = directoryWithData();
        Path journal = hangingJournal(slow, "7fffffffffffffff");

        CompletableFuture<Run> starting = CompletableFuture.supplyAsync(() -> worker(slow, scratch.resolve("good")));

        eventually(() -> assertThat(launcher.last().output()).contains("Still loading " + slow));
        release(journal);
        Run worker = starting.join();
        assertThat(worker.output()).doesNotContain("serves without it");
        data.verify(worker, 0);
    }

    @Test
    void aDirectoryThatRecoversWhileTheLastOneFailsSavesTheStart() throws Exception {
        Path recovering = directoryWithData();
        Path failing = scratch.resolve("failing");
        worker(recovering, failing).kill();
        Path journal = hangingJournal(recovering, "0000000000000001");
        Files.deleteIfExists(failing.resolve("dovetail.probe"));
        Path probe = SavedFiles.makePipe(failing.resolve("dovetail.probe"));
        Run stopped = launcher.last();

        CompletableFuture<Run> starting = CompletableFuture.supplyAsync(() -> worker(recovering, failing));

        // jcmd's signal would end a process that is not a started JVM yet.
        eventually(() -> assertThat(launcher.last()).isNotSameAs(stopped));
        Path threads = Path.of("/proc/" + launcher.last().process().pid() + "/task");
        eventually(() -> assertThat(Programs.run("sh", "-c", "cat \"$0\"/*/comm; true", threads.toString()))
                .contains("dovetail-disk"));
        // The worker turns to the second directory only after it has given up on the first.
        awaitThreadsInSteps(2);
        release(journal);
        awaitThreadsInSteps(1);
        Files.deleteIfExists(failing.resolve("epochs"));
        Files.createFile(failing.resolve("epochs"));
        try (InputStream reader = Files.newInputStream(Files.move(probe, scratch.resolve("probe"), ATOMIC_MOVE))) {
            assertThat(reader).isEmpty();
        }
        Run worker = starting.join();
        assertThat(obstacles(worker)).singleElement().asString().startsWith(failing + " is unusable");
        data.verify(worker, 0);
    }

    /** Only a thread dump shows which directories a starting worker is busy with. */
    private void awaitThreadsInSteps(int count) {
        // Each dump starts a JVM.
        await().atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(500))
                .untilAsserted(
                        () -> assertThat(Programs.jcmd(launcher.last().process().pid(), "Thread.print")
                                        .lines()
                                        .filter(line -> line.contains("DirectoryEntry.attempt(")))
                                .hasSize(count));
    }

    private Path directoryWithData() {
        Path directory = scratch.resolve("used");
        Run worker = worker(directory);
        data.write(worker, 0);
        data.record(worker, 1, "earlier");
        worker.kill();
        return directory;
    }

    /** Epochs load in the order of their names. */
    private static Path hangingJournal(Path directory, String epoch) throws IOException {
        return SavedFiles.makePipe(
                Files.createDirectory(directory.resolve("epochs/" + epoch)).resolve("journal"));
    }

    private void release(Path pipe) throws IOException {
        Files.write(Files.move(pipe, scratch.resolve("pipe"), ATOMIC_MOVE), new byte[0]);
    }
}
