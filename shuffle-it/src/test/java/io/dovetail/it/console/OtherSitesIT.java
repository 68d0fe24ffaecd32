package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.dovetail.api.history.JobState;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.http.HttpServer;
import io.dovetail.worker.http.Response;
import io.dovetail.worker.http.Route;
import io.dovetail.worker.tls.ServerTls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

class OtherSitesIT extends BrowserFixture {
    @Test
    void anotherSiteCanNeitherReleaseNorFrameNorPassForTheWorker() throws IOException {
        Service service = closeAfterTest(new Service(directory));
        service.keep(List.of(Records.job(1, "Job", JobState.FINISHED, "c")));
        String html = """
                <form method="post" action="WORKER/jobs/JOB/release?force=true"><button>Go</button></form>
                <iframe src="WORKER/"></iframe>""".replace("WORKER", service.url()).replace("JOB", Records.jobId(1));
        Route trap = Route.get(
                "/",
                request -> Response.of(200, "text/html", html.getBytes(UTF_8))
                        .withHeader("content-security-policy", "default-src *"));
        try (HttpServer other =
                HttpServer.start(new InetSocketAddress("127.0.0.1", 0), List.of(trap), Keys.NONE, ServerTls.OFF)) {
            open("http://127.0.0.1:" + other.port(), "");
            // Opening a page waits for its frames.
            assertEquals(
                    "chrome-error://chromewebdata/",
                    page.mainFrame().childFrames().get(0).url());
            page.getByText("Go").click();
            assertThat(page.locator("body")).containsText("another site may not change anything");
        }
        // Chromium itself resolves these names to loopback, as a site's own DNS could.
        page.navigate(service.url().replace("127.0.0.1", "other.localhost") + "/jobs/overview");
        assertThat(page.locator("body")).containsText("any other name may be another site's");
        // Requests to other sites and the refused frame are what this test is about.
        chromium.faults.clear();
    }
}
