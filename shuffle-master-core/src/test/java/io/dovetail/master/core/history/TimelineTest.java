package io.dovetail.master.core.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Engine;
import io.dovetail.api.history.EventType;
import io.dovetail.api.history.TimelineEvent;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.LeaseMessages.ResultBytes;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class TimelineTest {
    private final Timeline timeline = new Timeline(() -> "'nightly'");
    private long now = 100_000;
    private final EventWriter events = new EventWriter(timeline, () -> Instant.ofEpochMilli(now), Engine.FLINK);

    private void waited(String worker, long millis, long age) {
        events.onDelay(new Delay(1, Delay.Kind.READ_WAIT, worker, "it is restarting", millis, age));
    }

    private List<String> messages() {
        return timeline.events().stream().map(TimelineEvent::message).toList();
    }

    @Test
    void theReportsOfOneWaitAreOneEventAndOverlappingWaitsCountOnce() {
        waited("a:1", 2_000, 0);
        now += 60_000;
        waited("a:1", 61_000, 1_000);
        waited("a:1", 5_000, 1_000);
        waited("b:1", 4_000, 0);
        now += 30_000;
        waited("a:1", 3_000, 0);

        assertThat(messages())
                .containsExactly(
                        "Tasks waited 1 min 1 s to read from worker a:1: it is restarting.",
                        "Tasks waited 4 s to read from worker b:1: it is restarting.",
                        "Tasks waited 3 s to read from worker a:1: it is restarting.");
        assertThat(timeline.events().get(0).time()).isEqualTo(98_000);
        assertThat(events.waitMillis()).isEqualTo(62_000 + 3_000);
    }

    @Test
    void aBurstIsOneEventAndALaterOneIsAnother() {
        ResultStatistics result = new ResultStatistics(2, "r", "v", 0);
        result.operators = new Operators("Join", List.of());
        events.onRerun(result);
        now += 9_000;
        events.onRerun(result);
        now += 11_000;
        events.onRerun(result);

        assertThat(messages())
                .containsExactly(
                        "Producers of #2 Join started 2 more attempts.",
                        "Producers of #2 Join started 1 more attempt.");
    }

    @Test
    void aFullTimelineKeepsItsFirstAndLastEventsAndAWaitThatGoesOn() {
        for (int i = 0; i < 1000; i++) {
            now += 1000;
            events.add(EventType.FAILURE, "", "event " + i);
            if (i >= 100) {
                waited("a:1", 1000, 0);
            }
        }

        assertThat(messages())
                .hasSize(Timeline.MAX_EVENTS)
                .contains(
                        "event 0",
                        "event 49",
                        "event 999",
                        "Tasks waited 15 min 0 s to read from worker a:1: it is restarting.")
                .doesNotContain("event 50");
        assertThat(timeline.omitted()).isEqualTo(1001 - Timeline.MAX_EVENTS);
    }

    @Test
    void aPeakIsTheLargestSumOverTheWorkers() {
        StoredBytes stored = new StoredBytes();
        ResultStatistics result = new ResultStatistics(1, "r", "v", 0);
        stored.track(7, result);

        stored.update(1, List.of(new ResultBytes(1, 7, 100), new ResultBytes(1, 8, 5000)));
        stored.update(2, List.of(new ResultBytes(1, 7, 30)));
        stored.update(1, List.of());
        stored.update(2, List.of(new ResultBytes(1, 7, 120)));

        assertThat(result.toInfo(Operators.UNKNOWN).peakStoredBytes()).isEqualTo(130);
    }
}
