package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import io.dovetail.api.history.EventType;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.ResultInfo;
import io.dovetail.api.history.TimelineEvent;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The page of one job. */
class JobPageIT extends BrowserFixture {
    private Service service;

    @BeforeEach
    void startWorkers() throws IOException {
        service = closeAfterTest(new Service(directory));
    }

    @Test
    void leadsByKeyboardFromTheOverviewToTheSkewedSubpartitionOfARealJob() throws Exception {
        open(service.url(), "");
        assertThat(page.getByText("No jobs yet")).isVisible();
        assertThat(tile("Writing")).containsText("0 B/s");
        // A rate is on show for two seconds, which a busy test could miss.
        tile("Writing").evaluate("""
                tile => new MutationObserver(() => { window.sawTraffic ||= /[KM]iB.s/.test(tile.textContent); })
                    .observe(tile, {subtree: true, characterData: true})""");

        try (SkewedJob job = new SkewedJob(service, directory.resolve("recovery"))) {
            assertThat(rows("Jobs")).containsText("Running");
            page.getByRole(AriaRole.LINK, new Page.GetByRoleOptions().setName(SkewedJob.NAME))
                    .focus();
            Layout.check(page, "overview");
            job.finish();
        }
        assertThat(rows("Jobs")).containsText("Finished");
        await().pollInSameThread()
                .atMost(Duration.ofMinutes(1))
                .until(() -> Boolean.TRUE.equals(page.evaluate("window.sawTraffic")));
        page.keyboard().press("Enter");

        Locator first = page.locator(".result").first();
        assertThat(first).containsText("Skewed");
        assertThat(first).containsText("10,000 subpartitions");
        assertThat(first.locator("h2")).hasText(Pattern.compile("^#1 Source: .* Map$"));
        assertThat(first.locator(".facts")).containsText(Pattern.compile("Read byMap.*Peak stored[\\d.]+ MiB"));
        assertThat(page.locator(".settings")).containsText("dovetail.replicas1");
        assertThat(first.locator(".verdict")).containsText("Subpartition " + SkewedJob.HOT + " holds");
        assertThat(first.locator("rect.hot")).hasCount(1);
        assertThat(page.locator(".result").last().locator(".badge")).hasText("Even");
        assertThat(rows("Snapshots").first()).containsText("Completed");
        Layout.check(page, "job");

        page.keyboard().press("Tab");
        page.keyboard().press("Tab");
        Locator chart = first.getByRole(AriaRole.SLIDER);
        assertThat(chart).isFocused();
        assertPointsAt(chart, "Largest of subpartitions \\d+ to \\d+ is " + SkewedJob.HOT + ":");
        page.keyboard().press("Enter");
        assertPointsAt(chart, "^Subpartition " + SkewedJob.HOT + ":");
        page.keyboard().press("ArrowRight");
        assertPointsAt(chart, "^Subpartition " + (SkewedJob.HOT + 1) + ":");
        page.keyboard().press("Escape");
        page.keyboard().press("End");
        assertPointsAt(chart, " to 9999 is ");
    }

    @Test
    void showsTheRecordOfAnOlderPluginAndKeepsItsNameAsText() {
        String name = "<img src=x onerror=alert(1)> & </script> 注文";
        long[] most = new long[1 << 17];
        Arrays.fill(most, 4096);
        most[most.length - 1] = 1L << 32;
        long[] few = {9 << 20, 8 << 20, 40 << 20, 7 << 20};
        service.keep(List.of(Records.job(1, name, JobState.FAILED, "etl", few, most, new long[] {5}, new long[2])));

        open(service.url(), "");
        page.getByTitle(name).click();

        assertThat(page.locator(".callout"))
                .containsText("#2 vertex aaaaaaaa is skewed. Subpartition 131071 holds 4.0 GiB");
        assertThat(page.locator("h1")).hasText(name);
        assertThat(page).hasTitle(name + " · Dovetail");
        assertThat(page.locator(".verdict")).containsText(new String[] {
            "Subpartition 2 holds 40.0 MiB, 5.0× the average",
            "131071",
            "nothing to compare",
            "All subpartitions are empty"
        });
        assertThat(rows("Timeline")).containsText("3 partitions of #1 vertex aaaaaaaa were lost");
        assertThat(tile("Waited")).containsText("Not recorded");
        assertThat(page.getByText("An older plugin or worker kept this record")).isVisible();
        assertThat(page.locator(".facts dt")).hasText(new String[] {"Shuffled", "Shuffled", "Shuffled", "Shuffled"});
        assertThat(rows("Snapshots").first()).containsText(Records.FAILURE);
        assertThat(page.locator("main img, main b")).hasCount(0);
        Layout.check(page, "older-plugin");

        page.getByText("Show it").click();
        assertThat(page.locator(".result").nth(1)).isFocused();
        Object light = background();
        page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(ColorScheme.DARK));
        assertNotEquals(light, background());
    }

    @Test
    void explainsASlowJobAndRanksItsResultsByTheSpaceThatTheyTook() {
        long[] even = {300 << 20, 310 << 20, 305 << 20, 290 << 20};
        JobRecord job = Records.job(1, "Revenue by region", JobState.FAILED, "analytics/etl", even, even, new long[0]);
        List<ResultInfo> results = List.of(
                new ResultInfo("Source: orders -> <b>Calc</b>", List.of("HashJoin[7]", "Sink: audit"), 1L << 30, 0),
                new ResultInfo("HashJoin[7]", List.of("Sort[9]"), 3L << 30, 0),
                new ResultInfo("Sort[9]", List.of("Sink: revenue"), 0, 4));
        long start = job.summary().startTime();
        List<TimelineEvent> events = new ArrayList<>();
        events.add(new TimelineEvent(start + 65_000, "WAIT", 62_000, "", "", "Tasks waited for <b>a worker</b>."));
        // A later plugin may add types.
        for (String type :
                Iterables.concat(Lists.transform(List.of(EventType.values()), EventType::name), List.of("LATER"))) {
            long time = start + 130_000 + 1000L * events.size();
            events.add(new TimelineEvent(time, type, 0, "", "", "An event of the type " + type + "."));
        }
        service.keep(List.of(Records.explained(job, results, events, 7)));

        open(service.url(), "");
        assertThat(rows("Jobs")).containsText("Waited 1 min 2 s for workers");
        assertThat(rows("Jobs")).containsText("4 partitions on TaskManagers");
        Layout.check(page, "troubled-job-in-list");
        page.getByTitle("Revenue by region").click();

        assertThat(tile("Waited")).containsText("1 min 2 s");
        assertThat(rows("Timeline")).hasCount(10);
        assertThat(rows("Timeline").first().locator(".badge")).hasText("Wait");
        assertThat(rows("Timeline").last().locator(".badge")).hasText("LATER");
        assertThat(page.getByText("no room for 7 more events")).isVisible();
        page.getByText("Show all " + events.size() + " events").click();
        assertThat(rows("Timeline")).hasCount(events.size());
        assertThat(rows("Timeline").first()).containsText("1 min 5 s into the job");
        assertThat(rows("Timeline").first()).containsText("Tasks waited for <b>a worker</b>.");
        assertThat(rows("Timeline").locator(".badge:text-matches('^[A-Z_]+$')")).hasCount(1);

        String[] labels = {"#2 HashJoin[7]", "#1 Source: orders -> <b>Calc</b>", "#3 Sort[9]"};
        assertThat(rows("Largest results").locator(".name")).hasText(labels);
        assertThat(page.locator(".result").first()).containsText("Read byHashJoin[7]Sink: audit");
        assertThat(page.locator(".result").last()).containsText("On TaskManagers4 partitions");
        assertThat(page.locator(".settings")).containsText("dovetail.replicas2");
        assertThat(page.locator("main b")).hasCount(0);
        Layout.check(page, "timeline");
        page.getByTitle(labels[0]).click();
        assertThat(page.locator(".result").nth(1)).isFocused();
        assertThat(page.locator(".result").nth(1)).containsText("Peak stored3.0 GiB");
    }

    @Test
    void showsASparkApplicationInSparksWords() {
        JobRecord job =
                Records.job(1, "Nightly report", JobState.FINISHED, "application_1_7", new long[] {1, 2}, new long[0]);
        List<ResultInfo> results = List.of(
                new ResultInfo("stage 0 (map at Report.scala:9)", List.of(), 0, 0),
                new ResultInfo("stage 1 (join at Report.scala:12)", List.of(), 0, 4));
        TimelineEvent local =
                new TimelineEvent(job.summary().startTime(), "LOCAL", 0, "", "", "A shuffle is too wide.");
        service.keep(List.of(Records.explained(job, results, List.of(local), 0)));

        open(service.url(), "");
        assertThat(rows("Jobs")).containsText("4 partitions on executors");
        page.getByTitle("Nightly report").click();

        assertThat(page.locator("main")).containsText("application application_1_7");
        assertThat(page.locator(".result").first()).containsText("#1 stage 0 (map at Report.scala:9)");
        assertThat(page.locator(".result").last()).containsText("Spark's own shuffle");
        assertThat(page.locator("main")).not().containsText(Pattern.compile("Flink|Manager|Snapshots"));
        Layout.check(page, "spark");
    }

    @Test
    void saysWhyAJobHasNoResultOnTheWorkers() {
        JobRecord job = Records.job(1, "Small report", JobState.FINISHED, "c");
        String why = "The job's data stays on TaskManagers, because dovetail.enabled is false.";
        TimelineEvent local = new TimelineEvent(job.summary().startTime(), "LOCAL", 0, "", "", why);
        service.keep(List.of(Records.explained(job, List.of(), List.of(local), 0)));

        open(service.url(), "#/jobs/" + Records.jobId(1));

        assertThat(rows("Timeline")).containsText(why);
        assertThat(page.getByText("This job has no result on the workers.")).isVisible();
        Layout.check(page, "no-result");
    }

    private Object background() {
        return page.evaluate("getComputedStyle(document.body).backgroundColor");
    }

    private static void assertPointsAt(Locator chart, String pattern) {
        assertThat(chart).hasAttribute("aria-valuetext", Pattern.compile(pattern));
    }
}
