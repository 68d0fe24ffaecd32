package io.dovetail.worker.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.membership.PeerRegistry;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DrainedPeersTest {
    @Test
    void aFewWorkersReportEachDrainedOneHoweverLargeTheService(@TempDir Path directory) {
        PeerRegistry peers = new PeerRegistry(directory.resolve("peers"), save -> {}, InstantSource.system());
        for (int id = 1; id <= 100; id++) {
            peers.onSeen(id, Endpoint.of("127.0.0.1", id));
        }
        peers.learnState(new StateNotice(97, 1, 1, WorkerState.DRAINED, 0, 0, 0, 0), true);

        assertThat(LongStream.rangeClosed(1, 100)
                        .filter(id -> DrainedPeers.reportedBy(id, peers).equals(List.of(97L))))
                .containsExactly(1L, 2L, 3L, 4L, 5L, 98L, 99L, 100L);
    }
}
