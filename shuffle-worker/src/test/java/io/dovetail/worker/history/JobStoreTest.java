package io.dovetail.worker.history;

import static io.dovetail.api.history.JobState.CANCELED;
import static io.dovetail.api.history.JobState.ENDED;
import static io.dovetail.api.history.JobState.FAILED;
import static io.dovetail.api.history.JobState.FINISHED;
import static io.dovetail.api.history.JobState.RUNNING;
import static io.dovetail.worker.history.Jobs.id;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.Resources;
import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Ids;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.StoredJob;
import io.dovetail.worker.store.DirectoryMarker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

class JobStoreTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @TempDir
    Path dataDirectory;

    private Path directory;

    private long now = 1_000_000;

    @BeforeEach
    void createDirectories() throws IOException {
        Files.createFile(dataDirectory.resolve(DirectoryMarker.NAME));
        directory = dataDirectory.resolve("jobs");
        DirectoryMarker.createInside(dataDirectory, directory);
    }

    private JobStore open(long cacheBytes) {
        return new JobStore(new JobFiles(dataDirectory, directory), () -> Instant.ofEpochMilli(now), cacheBytes, HOUR);
    }

    private Path fileOf(long run) {
        return directory.resolve(Ids.format(run) + ".job");
    }

    private static void assertSame(Optional<JobRecord> found, JobRecord expected) {
        assertThat(found.orElseThrow())
                .usingRecursiveComparison()
                .withEqualsForType(RoaringBitmap::equals, RoaringBitmap.class)
                .withEqualsForType(ClusterInfo::equals, ClusterInfo.class)
                .isEqualTo(expected);
    }

    @Test
    void keepsAndCountsJobsOverARestart() throws IOException {
        JobStore store = open(1 << 20);
        List<JobState> states = List.of(FINISHED, FINISHED, FINISHED, FAILED, FAILED, CANCELED, ENDED);
        for (int run = 0; run < states.size(); run++) {
            store.put(Jobs.of(run, states.get(run)), now);
        }
        store.put(Jobs.of(0, FINISHED), now);

        for (JobStore each : List.of(store, open(1 << 20))) {
            assertThat(Stream.of(FINISHED, FAILED, CANCELED).map(each::count)).containsExactly(3L, 2L, 1L);
            assertSame(each.get(id(3)), Jobs.of(3, FAILED));
            assertThat(each.get(id(99))).isEmpty();
        }
    }

    @Test
    void aFileOfARunningJobOrFromTheFutureDoesNotStayForEver() throws IOException {
        JobFiles files = new JobFiles(dataDirectory, directory);
        files.scan();
        files.write(Jobs.of(1, RUNNING), now);
        files.write(Jobs.of(2, FINISHED), Long.MAX_VALUE / 2);
        JobStore store = open(0);
        assertThat(store.storedJobs())
                .extracting(storedJob -> storedJob.summary().run())
                .containsExactly(2L);

        now += HOUR.toMillis();

        assertThat(store.purge()).containsExactly(id(2));
    }

    @Test
    void refusesAJobThatHasNotEnded() {
        assertThatThrownBy(() -> open(0).put(Jobs.of(1, RUNNING), now)).hasMessageContaining("has not ended");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void purgesAJobWithItsFileWhenItsTimeIsUp() throws IOException {
        JobStore store = open(1 << 20);
        store.put(Jobs.of(1, FINISHED), now);
        store.get(id(1));
        now += HOUR.toMillis() - 1;
        store.put(Jobs.of(2, FINISHED), now);
        assertThat(store.purge()).isEmpty();

        now++;

        assertThat(store.purge()).containsExactly(id(1));
        assertThat(store.get(id(1))).isEmpty();
        assertThat(store.cachedBytes()).isZero();
        assertThat(store.count(FINISHED)).isOne();
        assertThat(fileOf(1)).doesNotExist();
        now += HOUR.toMillis();
        assertThat(open(0).storedJobs()).as("a restart does not prolong a job").isEmpty();
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void theCacheStaysWithinItsSizeAndSparesTheDisk() throws IOException {
        JobStore store = open(300_000);
        for (int run = 0; run < 10; run++) {
            store.put(Jobs.of(run, Jobs.jobId(run), FINISHED, Jobs.NIGHTLY, 0, 1, new long[10_000]), now);
            store.get(id(run));
            assertThat(store.cachedBytes()).isBetween(80_000L, 300_000L);
        }
        Files.delete(fileOf(0));
        Files.delete(fileOf(9));

        assertThat(store.get(id(9))).isPresent();
        assertThatThrownBy(() -> store.get(id(0))).hasMessageContaining("cannot be read");
    }

    @Test
    void aDamagedFileIsNeverServedAndHarmsNoOther() throws IOException {
        JobStore writer = open(0);
        writer.put(Jobs.of(1, FINISHED), now);
        writer.put(Jobs.of(2, FINISHED), now);
        byte[] valid = Files.readAllBytes(fileOf(1));
        for (int at = 0; at < valid.length; at += 7) {
            byte[] flipped = valid.clone();
            flipped[at] ^= 0x10;
            for (byte[] damaged : List.of(flipped, Arrays.copyOf(valid, at))) {
                Files.write(fileOf(1), damaged);
                JobStore store = open(0);
                if (store.find(id(1)) != null) {
                    assertThatThrownBy(() -> store.get(id(1))).isInstanceOf(IOException.class);
                }
                assertThat(store.get(id(2))).isPresent();
            }
        }
    }

    @Test
    void dropsAnUnfinishedWriteAndLeavesANewerFormatAlone() throws IOException {
        open(0).put(Jobs.of(1, FINISHED), now);
        byte[] newer = Files.readAllBytes(fileOf(1));
        newer[7] = 2;
        Files.write(fileOf(1), newer);
        Path draft = Files.write(directory.resolve(Ids.format(2) + ".job.new"), new byte[3]);

        assertThat(open(0).storedJobs()).isEmpty();
        assertThat(fileOf(1)).hasBinaryContent(newer);
        assertThat(draft).doesNotExist();
    }

    @Test
    void readsFormatVersion1() throws IOException {
        Files.write(fileOf(7), Resources.toByteArray(Resources.getResource(getClass(), "version-1.job")));

        assertSame(open(0).get(id(7)), Jobs.of(7, FINISHED));
    }

    @Test
    void theTenantWithMostJobsIsPurgedFirst() {
        List<StoredJob> storedJobs = List.of(
                new StoredJob(Jobs.of(1, FINISHED).withTenant("ads").summary(), 10, 99),
                new StoredJob(Jobs.of(2, FINISHED).withTenant("etl").summary(), 20, 99),
                new StoredJob(Jobs.of(3, FINISHED).withTenant("etl").summary(), 30, 99));

        assertThat(StoredJob.oldestBeyond(2, storedJobs)).containsExactly(storedJobs.get(1));
    }

    @Test
    void aJobWithLongNamesCountsMoreThanOnce() {
        ClusterInfo verbose = ClusterInfo.of("kubernetes.cluster-id", "c".repeat(ClusterInfo.MAX_VALUE_LENGTH));
        List<StoredJob> storedJobs = List.of(
                new StoredJob(Jobs.of(1, FINISHED).summary(), 10, 99),
                new StoredJob(
                        Jobs.of(2, Jobs.jobId(2), FINISHED, verbose, 0, 1, new long[1])
                                .summary(),
                        20,
                        99));

        assertThat(StoredJob.oldestBeyond(2, storedJobs)).containsExactly(storedJobs.get(0));
    }

    @Test
    void theOldestEndedJobsGoWhenThereAreTooMany() {
        List<StoredJob> storedJobs = List.of(
                new StoredJob(Jobs.of(1, FINISHED).summary(), 30, 99),
                new StoredJob(Jobs.of(2, RUNNING).summary(), 10, 99),
                new StoredJob(Jobs.of(3, FAILED).summary(), 20, 99));

        assertThat(StoredJob.oldestBeyond(2, storedJobs)).isEmpty();
        assertThat(StoredJob.oldestBeyond(1, storedJobs)).containsExactly(storedJobs.get(2));
    }
}
