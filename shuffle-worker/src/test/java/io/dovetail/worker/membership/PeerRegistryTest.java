package io.dovetail.worker.membership;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.worker.store.DirectoryMarker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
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
    void aDrainedWorkerIsNotLearntBackFromOldSightings() {
        PeerRegistry book = open();
        book.onSeen(1, FIRST);
        book.unregister(1);
        now += 60_000;

        book.learn(new KnownWorker(1, FIRST, now - 60_000));
        assertThat(open().all()).isEmpty();
        book.onSeen(1, FIRST);
        assertThat(open().all()).hasSize(1);
    }

    @Test
    void aDamagedFileDoesNotStopTheWorker() throws IOException {
        Files.writeString(directory.resolve("peers"), "format=1\n0000000000000001 a 127.0.0.1 1 5\ngarbage\n");

        assertThat(open().all()).extracting(KnownWorker::id).containsExactly(1L);
    }
}
