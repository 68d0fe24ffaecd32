package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Secret;
import io.dovetail.it.hosts.StoredData;
import io.dovetail.testing.Launcher;
import io.dovetail.testing.Launcher.Run;
import io.dovetail.worker.http.Tokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The page of launched workers, with the names, volumes, clocks and pasted tokens of real hosts. */
@Tag("faults")
class RealHostsIT extends BrowserFixture {
    private Launcher launcher;

    @BeforeEach
    void createLauncher() throws IOException {
        launcher = closeAfterTest(new Launcher(directory));
    }

    @Test
    void aLinkToAWorkerWithAnUnderscoreInItsNameOpensItsPage() throws IOException {
        Path hosts = Files.writeString(directory.resolve("hosts"), "127.0.0.1 localhost stack_worker.test");
        launcher.variable("JAVA_TOOL_OPTIONS", "-Djdk.net.hosts.file=" + hosts);
        Run other = launcher.workerBoundTo("stack_worker.test", "--dir", "other", "--advertise", "stack_worker.test");
        Run own = launcher.worker("--dir", "own", "--peers", other.address());
        String location = "http://stack_worker.test:" + other.httpPort() + "/";
        open(own.url(), "");
        assertThat(tile("Workers in service")).containsText("2 of 2");

        own.kill();
        refresh();
        alert().locator("a").click();

        assertThat(page).hasURL(location);
        assertThat(rows("Workers").getByText("This page's worker")).isVisible();
        // Requests to the other worker are what the link is for.
        profile.close();
        chromium.faults.removeIf(fault -> fault.startsWith("A request to " + location));
    }

    @Test
    void aJobsViewKeepsLearningOfOtherWorkersAfterTheClockIsSetBack() {
        Run worker = launcher.worker("--dir", "data");
        closeAfterTest(new StoredData()).record(worker, 1, "Orders");
        profile.clock().install();
        open(worker.url(), "");
        rows("Jobs").locator("a").click();
        assertThat(page.locator("h1")).hasText("Orders");

        profile.clock()
                .setSystemTime(System.currentTimeMillis() - Duration.ofDays(3).toMillis());

        page.waitForRequest(worker.url() + "/workers", () -> {
            profile.clock().fastForward(Duration.ofSeconds(61).toMillis());
            refresh();
        });
    }

    @Test
    void aVolumeThatReportsNoSizeIsNotShownAsFull() {
        String mount = "mkdir ram; mount -t ramfs ram ram; exec \"$@\"";
        Run worker = launcher.wrappedIn("unshare", "--map-root-user", "--mount", "sh", "-ec", mount, "sh")
                .worker("--dir", "ram");

        open(worker.url(), "");

        assertThat(worker(worker.port())).containsText("No size reported");
        assertThat(worker(worker.port()).locator(".badge")).hasText("Serving");
        assertThat(worker(worker.port())).containsText("Unknown");
        assertThat(tile("Stored")).containsText("Free space unknown");
        assertThat(page.locator("main")).not().containsText(Pattern.compile("full|NaN|Infinity|0 B free"));
        Layout.check(page, "disk-without-size");
    }

    @Test
    void aPastedTokenSignsIn() throws IOException {
        Key key = new Key("etl", Secret.random());
        Path keys = Files.writeString(
                directory.resolve("keys"), "etl=" + key.secret().reveal());
        Run worker = launcher.worker("--dir", "data", "--keys", keys.toString());
        open(worker.url(), "");

        for (String form : List.of("“TOKEN”\u200B ", "Authorization: Bearer TOKEN")) {
            signIn(form.replace("TOKEN", Tokens.bearer(key)));
            page.getByText("Sign out etl").click();
            assertThat(page.getByLabel("Token")).isVisible();
        }
    }
}
