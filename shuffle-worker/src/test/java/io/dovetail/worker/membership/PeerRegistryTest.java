package io.dovetail.worker.membership;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.wire.StateMessages.DrainProgress;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.StateMessages.StateReport;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.store.DirectoryMarker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PeerRegistryTest {
    private static final Endpoint FIRST = Endpoint.of("127.0.0.1", 1);
    private static final Endpoint SECOND = new Endpoint("workers.example", "::1", 2);

    @TempDir
    Path directory;

    private long now = 1_000_000;

    @BeforeEach
    void markDirectory() throws IOException {
        Files.createFile(directory.resolve(DirectoryMarker.NAME));
    }

    private PeerRegistry open() {
        return new PeerRegistry(directory.resolve("peers"), Runnable::run, () -> Instant.ofEpochMilli(now));
    }

    @Test
    void theLatestSightingWinsAndIsRemembered() {
        PeerRegistry book = open();
        book.onSeen(1, FIRST);
        book.onSeen(2, SECOND);
        now++;
        book.onSeen(1, SECOND);
        book.learn(new KnownWorker(1, FIRST, now - 1));
        book.learn(new KnownWorker(2, SECOND, now - 1));
        book.onSeen(3, Endpoint.of("not an address\n", 3));

        assertThat(open().all()).containsExactly(new KnownWorker(1, SECOND, now));
    }

    @Test
    void aSilentWorkerIsForgottenAfterADay() {
        PeerRegistry book = open();
        book.onSeen(1, FIRST);
        now += PeerRegistry.FORGET_AFTER.toMillis();
        assertThat(book.onSilent(1)).isFalse();

        now++;

        assertThat(book.onSilent(1)).isTrue();
        assertThat(open().all()).isEmpty();
    }

    @Test
    void anOldSightingAddsNoWorker() {
        PeerRegistry book = open();
        book.learn(new KnownWorker(1, FIRST, now - PeerRegistry.FORGET_AFTER.toMillis() - 1));
        book.learn(new KnownWorker(2, SECOND, now - PeerRegistry.FORGET_AFTER.toMillis()));

        assertThat(book.all()).extracting(KnownWorker::id).containsExactly(2L);
    }

    @Test
    void aDrainedWorkerStaysDrainedDespiteOldReportsAndARestart() {
        PeerRegistry book = open();
        book.onSeen(1, FIRST);
        book.learnState(notice(1, 7, 20, WorkerState.DRAINED), true);
        book.learn(new KnownWorker(1, FIRST, now - 60_000));
        book.learnState(notice(1, 7, 19, WorkerState.DRAINING), true);
        book.learnState(notice(1, 6, 10, WorkerState.SERVING), false);

        assertThat(open().stateOf(1)).contains(notice(1, 7, 20, WorkerState.DRAINED));

        // Its clock was set back before it started again.
        book.learnState(notice(1, 8, 5, WorkerState.SERVING), true);
        assertThat(open().isDrained(1)).isFalse();
    }

    private static StateNotice notice(long id, long incarnation, long version, WorkerState state) {
        return new StateNotice(id, incarnation, version, state, 100, 0, 300, 7471);
    }

    @Test
    void aReportIsConvertedToThisClockAndBringsNoForeignLoopback() {
        PeerRegistry book = open();
        Endpoint remote = Endpoint.of("192.0.2.1", 7470);
        StateNotice own = notice(2, 7, 1, WorkerState.RESTARTING);
        List<KnownWorker> listed = List.of(new KnownWorker(1, FIRST, now), new KnownWorker(2, remote, now));

        book.learnFrom(
                remote,
                Principal.PEER,
                new StateReport(
                        now - 50, own, DrainProgress.NONE, listed, List.of(notice(1, 7, 1, WorkerState.SERVING))));

        assertThat(book.all()).extracting(KnownWorker::id).containsExactly(2L);
        assertThat(book.states()).containsExactly(new StateNotice(2, 7, 1, WorkerState.RESTARTING, 150, 0, 350, 7471));
    }

    @Test
    void drainedWorkersMakeRoomForNewOnes() {
        PeerRegistry book = new PeerRegistry(directory.resolve("peers"), save -> {}, () -> Instant.ofEpochMilli(now));
        for (int id = 1; id <= PeerRegistry.MAX_WORKERS; id++) {
            book.onSeen(id, Endpoint.of("127.0.0.1", id));
        }
        book.learnState(notice(5, 7, 1, WorkerState.DRAINED), true);
        now++;

        book.onSeen(-1, SECOND);
        book.onSeen(-2, Endpoint.of("192.0.2.1", 7470));

        assertThat(book.all()).extracting(KnownWorker::id).contains(-1L).doesNotContain(5L, -2L);
        assertThat(book.states()).isEmpty();
    }

    @Test
    void aDamagedFileDoesNotStopTheWorker() throws IOException {
        Files.writeString(directory.resolve("peers"), "format=1\n0000000000000001 a 127.0.0.1 1 5\ngarbage\n");

        assertThat(open().all()).extracting(KnownWorker::id).containsExactly(1L);
    }
}
