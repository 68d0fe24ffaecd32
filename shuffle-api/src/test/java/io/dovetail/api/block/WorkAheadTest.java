package io.dovetail.api.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WorkAheadTest {
    private final CodecThreads threads = new CodecThreads(1, () -> 1, () -> 0);
    private final WorkAhead<Integer> ahead = new WorkAhead<>(threads);

    @AfterEach
    void stop() {
        threads.close();
    }

    @Test
    void theCallerRunsWhatNoThreadTakesAndGetsEachFailureInItsTurn() throws IOException {
        threads.close();
        ahead.submit(() -> 1);
        ahead.submit(() -> {
            throw new IOException("second");
        });
        ahead.submit(() -> 3);

        assertThat(ahead.take()).isEqualTo(1);
        assertThatThrownBy(ahead::take).isExactlyInstanceOf(IOException.class).hasMessage("second");
        assertThat(ahead.take()).isEqualTo(3);
    }

    @Test
    void cancellingWaitsForTheRunningStepAndStartsNoOther() throws Exception {
        CompletableFuture<Void> begun = new CompletableFuture<>();
        CompletableFuture<Integer> end = new CompletableFuture<>();
        AtomicInteger laterRuns = new AtomicInteger();
        ahead.submit(() -> {
            begun.complete(null);
            return end.get();
        });
        ahead.submit(laterRuns::incrementAndGet);
        begun.get();

        Thread canceller = new Thread(ahead::cancel);
        canceller.start();
        await().until(() -> canceller.getState() == Thread.State.WAITING);
        end.complete(1);
        canceller.join();

        CompletableFuture<Void> drained = new CompletableFuture<>();
        threads.offer(() -> drained.complete(null));
        drained.get();
        assertThat(laterRuns).hasValue(0);
        assertThat(ahead.size()).isZero();
    }
}
