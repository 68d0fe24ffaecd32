package io.dovetail.worker.history;

import static io.dovetail.api.history.JobState.ENDED;
import static io.dovetail.api.history.JobState.EXPIRED;
import static io.dovetail.api.history.JobState.FAILED;
import static io.dovetail.api.history.JobState.RUNNING;
import static io.dovetail.worker.history.Jobs.id;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.api.Ids;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.StoredJob;
import io.dovetail.worker.cluster.RunId;
import io.dovetail.worker.store.DirectoryMarker;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JobArchiveTest {
    @TempDir
    Path directory;

    private long now = 1_000_000;

    @BeforeEach
    void markDirectory() throws IOException {
        Files.createFile(directory.resolve(DirectoryMarker.NAME));
    }

    private JobArchive open() {
        return new JobArchive(directory, () -> Instant.ofEpochMilli(now), 1 << 20, Duration.ofHours(1));
    }

    private static JobRecord job(JobState state, long rank, long version) {
        return Jobs.of(1, Jobs.jobId(1), state, Jobs.NIGHTLY, rank, version, new long[1]);
    }

    private static JobState stateIn(JobArchive archive) throws IOException {
        archive.sweep();
        JobSummary summary = archive.get(id(1)).orElseThrow().summary();
        assertThat(archive.changeLog().all()).extracting(StoredJob::summary).containsExactly(summary);
        return summary.state();
    }

    @Test
    void aRunningJobExpiresWithItsLeaseWhichARestartBeginsAnew() throws IOException {
        open().put(job(RUNNING, 0, 1));
        now += Jobs.LEASE_MILLIS;
        JobArchive archive = open();
        now += Jobs.LEASE_MILLIS - 1;
        assertThat(stateIn(archive)).isEqualTo(RUNNING);

        now++;

        assertThat(stateIn(archive)).isEqualTo(EXPIRED);
        assertThat(stateIn(open())).isEqualTo(EXPIRED);
        assertThat(directory.resolve("jobs/running")).isEmptyDirectory();
    }

    @Test
    void aLateRecordIsIgnoredAndASuccessorRevivesTheRun() throws IOException {
        JobArchive archive = open();
        archive.put(job(ENDED, 0, 5));
        archive.put(job(RUNNING, 0, 4));
        assertThat(stateIn(archive)).isEqualTo(ENDED);

        archive.put(job(RUNNING, 1, 1));
        archive.put(job(FAILED, 0, 9));

        assertThat(stateIn(archive)).isEqualTo(RUNNING);
        assertThat(stateIn(open())).isEqualTo(RUNNING);
    }

    @Test
    void aTenantWithTooManyRunningJobsIsRefusedAlone() throws IOException {
        for (int run = 0; run < JobArchive.MAX_RUNNING_PER_TENANT; run++) {
            Files.write(
                    Files.createDirectories(directory.resolve("jobs/running")).resolve(Ids.format(run) + ".job"),
                    ByteBufUtil.getBytes(JobFiles.encode(Jobs.of(run, RUNNING).withTenant("etl"), now)));
        }
        JobArchive archive = open();

        assertThatThrownBy(() -> archive.put(Jobs.of(-1, RUNNING).withTenant("etl")))
                .hasMessageContaining("at most 2000 running jobs");
        archive.put(job(RUNNING, 0, 2).withTenant("etl"));
        archive.put(Jobs.of(-2, RUNNING).withTenant("ads"));
        assertThat(archive.get(new RunId("etl", 1)).orElseThrow().summary().version())
                .isEqualTo(2);
        assertThat(archive.get(new RunId("ads", -2))).isPresent();
    }

    @Test
    void aFileThatCannotBeReadAtTheStartIsNotReplacedAndIsFoundLater(@TempDir Path aside) throws IOException {
        open().put(job(FAILED, 0, 5));
        Path file = directory.resolve("jobs/" + Ids.format(1) + ".job");
        Path valid = Files.move(file, aside.resolve("sound"));
        // A link to a directory fails to be read, as a file on a failing disk does, and can be replaced.
        Files.createSymbolicLink(file, aside);
        JobArchive archive = open();
        assertThatThrownBy(() -> archive.put(job(ENDED, 0, 1))).hasMessageContaining("may hold a later record");

        Files.delete(file);
        Files.move(valid, file);

        assertThat(stateIn(archive)).isEqualTo(FAILED);
    }

    @Test
    void whileTheDirectoryIsMissingADrainSkipsNoRecordAndAPurgeWaits(@TempDir Path aside) throws IOException {
        JobArchive archive = open();
        archive.put(job(FAILED, 0, 5));
        Files.move(directory, aside.resolve("away"));

        assertThatThrownBy(() -> archive.exportRecord(id(1))).hasMessageContaining("is unavailable");
        now += Duration.ofHours(1).toMillis();
        archive.sweep();
        Files.move(aside.resolve("away"), directory);
        archive.sweep();

        assertThat(directory.resolve("jobs")).isEmptyDirectory();
    }

    @Test
    void aWorkerThatWasAwayForLongBringsNoJobBack() throws IOException {
        open().put(job(RUNNING, 0, 1));
        now += Duration.ofHours(2).toMillis();

        assertThat(open().changeLog().all()).isEmpty();
    }

    @Test
    void aRestoredRecordIsRetainedFromWhenItWasStored() throws IOException {
        open().put(job(RUNNING, 0, 1));
        now += Duration.ofMinutes(30).toMillis();
        JobArchive archive = open();
        now += Jobs.LEASE_MILLIS;
        assertThat(stateIn(archive)).isEqualTo(EXPIRED);

        now += Duration.ofMinutes(20).toMillis();
        archive.sweep();

        assertThat(archive.changeLog().all()).isEmpty();
    }
}
