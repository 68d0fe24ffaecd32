package io.dovetail.master.core.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Encoders;
import io.dovetail.api.Ids;
import io.dovetail.api.history.EventType;
import io.dovetail.api.history.JobDiagnostics;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.HistoryMessages.Sum;
import io.dovetail.api.wire.Protocol;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

class JobStatisticsTest {
    private final JobStatistics statistics = new JobStatistics();
    private final Timeline timeline = new Timeline(() -> "job");

    private JobRecord record() {
        return statistics.toRecord(
                totals -> new JobSummary(
                        1,
                        "0".repeat(32),
                        "",
                        JobState.RUNNING,
                        ClusterInfo.empty(),
                        0,
                        0,
                        0,
                        1,
                        1,
                        List.of(),
                        totals,
                        ""),
                0,
                results -> new JobDiagnostics(
                        Map.of(), results, timeline.events(), timeline.omitted(), statistics.resultNumbers()));
    }

    @Test
    void theHistoryIsBoundedButKeepsTheLatestOfEachStatus() {
        for (int id = 1; id <= 30; id++) {
            statistics.addSnapshot(id, id, 1, id <= 2 ? "broken" : "", 0);
        }

        assertThat(record().snapshots().history())
                .extracting(SnapshotRecord::id)
                .containsExactly(2L, 21L, 22L, 23L, 24L, 25L, 26L, 27L, 28L, 29L, 30L);
        assertThat(record().snapshots().completed()).isEqualTo(28);
    }

    @Test
    void aFullRecordDropsReleasedResultsAndKeepsTheirTotalsAndTheNumbersOfTheOthers() {
        int results = JobStatistics.MAX_RESULTS + 5;
        for (int i = 0; i < results; i++) {
            ResultStatistics result = statistics.resultOf(new ProducerId("" + i, i, "vertex", 0), 0);
            result.add(RoaringBitmap.bitmapOf(0), new Sum(new RoaringBitmap(), 1, new long[] {3}));
            if (i != 1) {
                statistics.release(result.id);
            }
        }

        JobRecord stored = JobRecord.read(Unpooled.wrappedBuffer(Encoders.toBytes(record()::writeTo)));

        assertThat(stored.results())
                .hasSize(JobStatistics.MAX_RESULTS)
                .extracting(ResultRecord::id)
                .startsWith("1", "6", "7");
        assertThat(List.of(stored.numberOf(0), stored.numberOf(1), stored.numberOf(999)))
                .containsExactly(2L, 7L, 1005L);
        assertThat(stored.labelOf(1)).startsWith("#7 ");
        assertThat(stored.summary().totals().bytes()).isEqualTo(3L * results);
    }

    @Test
    void aHugeJobFitsOneMessageAndKeepsTheSizesOfItsLargestResults() {
        int results = JobStatistics.MAX_RESULTS + 5;
        long total = 0;
        String longText = "語".repeat(1000);
        for (int i = 0; i < results; i++) {
            long[] sizes = new long[1000];
            Arrays.fill(sizes, (1L << 40) + i);
            total += Arrays.stream(sizes).sum();
            ResultStatistics result =
                    statistics.resultOf(new ProducerId(Ids.format(i).repeat(2), i, "0".repeat(32), 0), 0);
            result.add(RoaringBitmap.bitmapOf(0), new Sum(new RoaringBitmap(), 1, sizes));
            statistics.addLoss(result, 1, 0);
            statistics.name(Map.of(result.id, new Operators(longText, Collections.nCopies(20, longText))));
            timeline.add(EventType.LOSS, result.id, i, i + longText);
        }
        for (int i = 0; i < 20; i++) {
            statistics.addSnapshot(0, 0, 1, "", statistics.resultCount());
        }

        JobRecord job = record();

        assertThat(Protocol.encode(1, new PutJob(job, OptionalLong.empty())).release())
                .isTrue();
        assertThat(job.summary().totals()).isEqualTo(new JobSummary.Totals(total, results, results, 0));
        assertThat(job.infoOf(0).consumerNames())
                .hasSize(16)
                .allMatch(name -> name.length() == JobStatistics.MAX_NAME_LENGTH);
        assertThat(job.labelOf(999)).isEqualTo("#1000 " + "語".repeat(59) + "…");
        assertThat(job.diagnostics().timeline()).hasSize(Timeline.MAX_EVENTS);
        assertThat(job.losses()).hasSize(JobStatistics.MAX_LOSSES);
        assertThat(job.results()).hasSize(JobStatistics.MAX_RESULTS);
        assertThat(job.results().subList(0, 700)).allMatch(result -> result.sizes().length == 0);
        assertThat(job.results().subList(700, 1000)).allMatch(result -> result.sizes().length == 1000);
    }
}
