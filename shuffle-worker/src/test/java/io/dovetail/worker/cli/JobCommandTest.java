package io.dovetail.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.history.JobDiagnostics;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.ResultInfo;
import io.dovetail.api.history.TimelineEvent;
import io.dovetail.worker.Worker;
import io.dovetail.worker.history.Jobs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JobCommandTest {
    @Test
    void showsSettingsOperatorsPeaksAndTheTimelineAsText(@TempDir Path directory) throws IOException {
        JobRecord plain = Jobs.of(1, JobState.FAILED);
        JobDiagnostics diagnostics = new JobDiagnostics(
                Map.of("dovetail.replicas", "2"),
                List.of(new ResultInfo("Source: orders", List.of("Join\u001b[2J", "Sink"), 3 << 20, 1)),
                List.of(new TimelineEvent(5, "WAIT", 58_000, "", "", "Tasks waited 58 s.")),
                7);
        Jobs.plant(
                directory,
                new JobRecord(plain.summary(), plain.results(), plain.losses(), plain.snapshots(), diagnostics));
        Jobs.plant(directory, Jobs.of(2, JobState.EXPIRED));
        try (Worker worker = Run.worker(directory, config -> {})) {
            Map<String, String> url = Map.of("DOVETAIL_URL", "127.0.0.1:" + worker.httpPort());

            assertThat(Run.of(url, "job", Jobs.jobId(1)).out())
                    .containsPattern("Settings +dovetail.replicas: 2")
                    .containsPattern("#1 Source: orders +2/2, 1 local .* 3.0 MiB")
                    .containsPattern(
                            "#1 Source: orders +written by Source: orders\\R +read by Join\\?\\[2J\\R +read by Sink")
                    .containsPattern("WAIT +Tasks waited 58 s.")
                    .contains("7 more events");
            assertThat(Run.of(url, "job", Jobs.jobId(2)).out())
                    .as("a record of the first release")
                    .containsPattern("LOSS +1 partition of #1 vertex bbbbbbbb was lost.")
                    .containsPattern("JOBMANAGER_SILENT +The JobManager sent nothing")
                    .doesNotContain("OPERATORS");
        }
    }

    @Test
    void emptySubpartitionsStayOutOfTheAverage() {
        long big = 500L << 20;

        assertThat(JobCommand.largest(new long[] {big, big, 16, big, big, 16, big, 16}))
                .isEqualTo("#0: 500.0 MiB, 1.0 times the others' average (without 3 that are empty)");
        assertThat(JobCommand.largest(new long[] {16, big})).endsWith("the others are empty or nearly so");
        assertThat(JobCommand.largest(new long[] {100, 300, 100}))
                .isEqualTo("#1: 300 B, 3.0 times the others' average");
    }
}
