package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.history.JobState;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.http.HttpServer;
import io.dovetail.worker.http.Response;
import io.dovetail.worker.http.Route;
import io.dovetail.worker.http.Tokens;
import io.dovetail.worker.tls.ServerTls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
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
    Path directory;

    private Service context;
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
        context = new Service(directory);
    }

    @AfterEach
    void stopWorkers() {
        context.close();
        page.context().close();
        assertEquals(List.of(), chromium.faults);
    }

    @Test
    void leadsByKeyboardFromTheOverviewToTheSkewedSubpartitionOfARealJob() throws Exception {
        page = chromium.open(context.url(), "");
        assertThat(page.getByText("No jobs yet")).isVisible();
        assertThat(tile("Writing")).containsText("0 B/s");
        // A rate is on show for two seconds, which a busy test could miss.
        tile("Writing").evaluate("""
                tile => new MutationObserver(() => { window.sawTraffic ||= /[KM]iB.s/.test(tile.textContent); })
                    .observe(tile, {subtree: true, characterData: true})""");

        try (SkewedJob job = new SkewedJob(context, directory.resolve("recovery"))) {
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
        context.keep(List.of(Records.job(1, name, JobState.FAILED, "etl", few, most, new long[] {5}, new long[2])));

        page = chromium.open(context.url(), "");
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
    void showsAWorkersZoneAndAdvertisedAddress() throws IOException {
        WorkerConfig config = new WorkerConfig()
                .with(c -> c.zone = "eu-1a")
                .with(c -> c.advertise = Optional.of(new WorkerAddress("outside.example", 9_000)));
        context.close();
        context = new Service(directory.resolve("sited"), config);

        page = chromium.open(context.url(), "");

        assertThat(rows("Workers").first()).containsText("Zone eu-1a");
        assertThat(rows("Workers").first()).containsText("Advertised as outside.example:9000");
    }

    @Test
    void pagesAndFiltersJobsAndSaysWhenWorkersGo() {
        context.keep(IntStream.rangeClosed(1, 30)
                .mapToObj(n -> Records.job(n, "Job " + n, n == 7 ? JobState.CANCELED : JobState.FINISHED, "c" + n % 3))
                .toList());
        page = chromium.open(context.url(), "#/jobs/" + Records.jobId(99));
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

        context.second.close();
        assertThat(rows("Workers").first()).containsText("Unreachable");
        assertThat(page.getByText("may be missing")).isVisible();
        context.first.close();
        assertThat(alert).containsText("This worker does not answer");
        assertThat(rows("Workers")).hasCount(2);
        Chromium.photograph(page, "unreachable");
    }

    @Test
    void withKeysAVisitorSignsInSeesOneTenantsJobsAndSignsOut() throws IOException {
        Key etl = new Key("etl", Secret.random());
        Key ads = new Key("ads", Secret.random());
        Path keys = Files.write(
                directory.resolve("keys"),
                List.of("etl=" + etl.secret().reveal(), "ads=" + ads.secret().reveal()));
        context.close();
        context = new Service(directory.resolve("locked"), new WorkerConfig().with(c -> c.keys = Optional.of(keys)));
        context.keep(List.of(Records.of(etl, Records.job(1, "Ours", JobState.FINISHED, "c"))), etl);
        context.keep(List.of(Records.of(ads, Records.job(1, "Theirs", JobState.FINISHED, "c"))), ads);
        String link = "#/jobs/" + Records.jobId(1);

        page = chromium.open(context.url(), link);
        signIn(etl.secret().reveal());
        assertThat(page.getByRole(AriaRole.ALERT)).containsText("not the token");
        Chromium.photograph(page, "sign-in");
        signIn(Tokens.bearer(etl));
        assertThat(page.locator("h1")).hasText("Ours");
        assertThat(page).hasURL(context.url() + "/" + link);
        assertEquals("", page.evaluate("document.cookie"));
        page.getByText("All jobs").click();
        assertThat(rows("Jobs")).hasCount(1);
        assertThat(rows("Jobs")).containsText("etl");
        Chromium.photograph(page, "signed-in");

        page.getByText("Sign out etl").click();
        assertThat(page.getByLabel("Token")).isVisible();
        assertEquals(List.of(), page.context().cookies());
        signIn(Tokens.bearer(ads));
        assertThat(rows("Jobs")).containsText("Theirs");
        Files.writeString(keys, "etl=" + etl.secret().reveal());
        assertThat(page.getByRole(AriaRole.ALERT)).containsText("You are signed out");
    }

    @Test
    void anotherSiteCanNeitherReleaseNorFrameNorPassForTheWorker() throws IOException {
        context.keep(List.of(Records.job(1, "Job", JobState.FINISHED, "c")));
        String html = """
                <form method="post" action="WORKER/jobs/JOB/release?force=true"><button>Go</button></form>
                <iframe src="WORKER/"></iframe>""".replace("WORKER", context.url()).replace("JOB", Records.jobId(1));
        Route trap = Route.get(
                "/",
                request -> Response.of(200, "text/html", html.getBytes(UTF_8))
                        .withHeader("content-security-policy", "default-src *"));
        try (HttpServer other =
                HttpServer.start(new InetSocketAddress("127.0.0.1", 0), List.of(trap), Keys.NONE, ServerTls.OFF)) {
            page = chromium.open("http://127.0.0.1:" + other.port(), "");
            // Opening a page waits for its frames.
            assertEquals(
                    "chrome-error://chromewebdata/",
                    page.mainFrame().childFrames().get(0).url());
            page.getByText("Go").click();
            assertThat(page.locator("body")).containsText("another site may not change anything");
        }
        // Chromium itself resolves these names to loopback, as a site's own DNS could.
        page.navigate(context.url().replace("127.0.0.1", "other.localhost") + "/jobs/overview");
        assertThat(page.locator("body")).containsText("any other name may be another site's");
        // Requests to other sites and the refused frame are what this test is about.
        chromium.faults.clear();
    }

    private void signIn(String token) {
        page.getByLabel("Token").fill(token);
        page.keyboard().press("Enter");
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
