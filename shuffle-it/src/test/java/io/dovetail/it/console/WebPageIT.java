package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import io.dovetail.api.history.JobState;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WebPageIT {
    private static Chromium chromium;

    @TempDir
    Path folder;

    private Service service;
    private Page page;

    @BeforeAll
    static void startBrowser() {
        chromium = new Chromium();
    }

    @AfterAll
    static void stopBrowser() {
        if (chromium != null) {
            chromium.close();
        }
    }

    @BeforeEach
    void startWorkers() throws IOException {
        chromium.faults.clear();
        service = new Service(folder);
    }

    @AfterEach
    void stopWorkers() {
        service.close();
        page.context().close();
        assertEquals(List.of(), chromium.faults);
    }

    @Test
    void leadsByKeyboardFromTheOverviewToTheSkewedSubpartitionOfARealJob() throws Exception {
        page = chromium.open(service.url(), "");
        assertThat(page.getByText("No jobs yet")).isVisible();
        assertThat(tile("Writing")).containsText("0 B/s");
        // A rate is on show for two seconds, which a busy test could miss.
        tile("Writing").evaluate("""
                tile => new MutationObserver(() => { window.sawTraffic ||= /[KM]iB.s/.test(tile.textContent); })
                    .observe(tile, {subtree: true, characterData: true})""");

        try (SkewedJob job = new SkewedJob(service, folder.resolve("recovery"))) {
            assertThat(rows("Jobs")).containsText("Running");
            page.getByTitle(SkewedJob.NAME).focus();
            Chromium.photograph(page, "overview");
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
        assertThat(first.locator(".verdict")).containsText("Subpartition " + SkewedJob.HOT + " holds");
        assertThat(first.locator("rect.hot")).hasCount(1);
        assertThat(page.locator(".result").last().locator(".badge")).hasText("Even");
        assertThat(rows("Snapshots").first()).containsText("Completed");
        Chromium.photograph(page, "job");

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
    void showsWhatWentWrongInAJobAndKeepsItsNameAsText() {
        String name = "<img src=x onerror=alert(1)> & </script> 注文";
        long[] most = new long[1 << 17];
        Arrays.fill(most, 4096);
        most[most.length - 1] = 1L << 32;
        long[] few = {9 << 20, 8 << 20, 40 << 20, 7 << 20};
        service.keep(List.of(Records.job(1, name, JobState.FAILED, "etl", few, most, new long[] {5}, new long[2])));

        page = chromium.open(service.url(), "");
        page.getByTitle(name).click();

        assertThat(page.locator(".callout")).containsText("Result 2 is skewed. Subpartition 131071 holds 4.0 GiB");
        assertThat(page.locator("h1")).hasText(name);
        assertThat(page).hasTitle(name + " · Dovetail");
        assertThat(page.locator(".verdict")).containsText(new String[] {
            "Subpartition 2 holds 40.0 MiB, 5.0× the average",
            "131071",
            "nothing to compare",
            "All subpartitions are empty"
        });
        assertThat(rows("Losses")).containsText("Result 1");
        assertThat(rows("Snapshots").first()).containsText(Records.FAILURE);
        assertThat(page.locator("main img, main b")).hasCount(0);
        Chromium.photograph(page, "failed-job");

        page.getByText("Show it").click();
        assertThat(page.locator(".result").nth(1)).isFocused();
        Object light = background();
        page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(ColorScheme.DARK));
        assertNotEquals(light, background());
        page.setViewportSize(400, 800);
        assertEquals(400, page.evaluate("document.documentElement.scrollWidth"));
    }

    @Test
    void pagesAndFiltersJobsAndSaysWhenWorkersGo() {
        service.keep(IntStream.rangeClosed(1, 30)
                .mapToObj(n -> Records.job(n, "Job " + n, n == 7 ? JobState.CANCELED : JobState.FINISHED, "c" + n % 3))
                .toList());
        page = chromium.open(service.url(), "#/jobs/" + Records.jobId(99));
        Locator alert = page.getByRole(AriaRole.ALERT);
        assertThat(alert).containsText(Records.jobId(99));

        page.getByText("Go to the overview").click();
        assertThat(rows("Jobs")).hasCount(25);
        assertThat(alert).isEmpty();
        page.getByText("Older").click();
        assertThat(rows("Jobs")).hasCount(5);
        page.getByRole(AriaRole.SEARCHBOX).fill("c1");
        page.keyboard().press("Enter");
        assertThat(rows("Jobs")).hasCount(10);
        page.getByRole(AriaRole.COMBOBOX).selectOption("CANCELED");
        assertThat(rows("Jobs")).hasCount(1);
        page.getByTitle("Job 7").click();
        assertThat(page.getByText("No data was lost")).isVisible();
        page.goBack();
        assertThat(rows("Jobs")).hasCount(1);

        service.second.close();
        assertThat(rows("Workers").first()).containsText("Unreachable");
        assertThat(page.getByText("may be missing")).isVisible();
        service.first.close();
        assertThat(alert).containsText("This worker does not answer");
        assertThat(rows("Workers")).hasCount(2);
        Chromium.photograph(page, "unreachable");
    }

    private Locator rows(String table) {
        return page.locator("table[aria-label='" + table + "'] tbody tr");
    }

    private Locator tile(String title) {
        return page.locator(".tile", new Page.LocatorOptions().setHasText(title));
    }

    private Object background() {
        return page.evaluate("getComputedStyle(document.body).backgroundColor");
    }

    private static void assertPointsAt(Locator chart, String pattern) {
        assertThat(chart).hasAttribute("aria-valuetext", Pattern.compile(pattern));
    }
}
