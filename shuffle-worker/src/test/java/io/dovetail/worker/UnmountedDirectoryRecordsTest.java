package io.dovetail.worker;

import static io.dovetail.api.history.JobState.EXPIRED;
import static io.dovetail.api.history.JobState.FINISHED;
import static io.dovetail.api.history.JobState.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.dovetail.api.Endpoint;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.api.wire.ClusterMessages.ReleaseResponse;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.history.Jobs;
import io.dovetail.worker.rest.CheckedClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests the records of jobs, of peers and of a drain while the data directory is unmounted. */
class UnmountedDirectoryRecordsTest {
    enum InItsPlace {
        NOTHING,
        EMPTY_DIRECTORY,
        FILE
    }

    @TempDir
    Path parent;

    @ParameterizedTest
    @EnumSource
    void nothingIsWrittenOrDroppedAndWhatIsDueFollowsItsReturn(InItsPlace left) throws Exception {
        Path directory = parent.resolve("data");
        try (Worker worker = Worker.start(TestClient.workerIn(directory));
                TestClient master = new TestClient(1, 0)) {
            int port = worker.port();
            master.call(port, new PutJob(Jobs.of(1, RUNNING), OptionalLong.empty()), Done.class);
            Path away = Files.move(directory, parent.resolve("away"));
            switch (left) {
                case NOTHING -> {}
                case EMPTY_DIRECTORY -> Files.createDirectory(directory);
                case FILE -> Files.createFile(directory);
            }

            Endpoint itself = TestClient.at(port);
            master.call(port, new AnnouncePeers(List.of(new KnownWorker(7, itself, 0))), Done.class);
            master.call(
                    port,
                    new Release(1, List.of(1L), true, Release.Mode.FORCE, Optional.empty()),
                    ReleaseResponse.class);
            assertThatThrownBy(
                            () -> master.call(port, new PutJob(Jobs.of(2, FINISHED), OptionalLong.empty()), Done.class))
                    .hasMessageContaining("is unavailable");
            assertThatThrownBy(() -> master.call(port, new GetJob(1, Optional.empty()), JobResponse.class))
                    .hasMessageContaining("is unavailable");
            CheckedClient.call(worker, "POST", "/drain", 202);

            for (String name : List.of("jobs", "peers", "drain")) {
                assertThat(Files.exists(directory.resolve(name))).as(name).isFalse();
            }
            // The disk's probe may be using the directory.
            await().pollDelay(Duration.ZERO).ignoreExceptions().until(() -> {
                Files.deleteIfExists(directory);
                return Files.exists(Files.move(away, directory));
            });
            await().pollDelay(Duration.ZERO).atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                assertThat(directory.resolve("peers")).exists();
                assertThat(directory.resolve("drain")).exists();
                assertThat(master.call(port, new GetJob(1, Optional.empty()), JobResponse.class)
                                .job())
                        .hasValueSatisfying(
                                job -> assertThat(job.summary().state()).isEqualTo(EXPIRED));
            });
        }
    }
}
