package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

import com.microsoft.playwright.Locator;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.worker.http.Tokens;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Paging, filtering and sorting the jobs. */
class JobListIT extends BrowserFixture {
    @Test
    void pagesAndFiltersJobsAndReturnsToTheFilter() throws IOException {
        Service service = closeAfterTest(new Service(directory));
        service.keep(IntStream.rangeClosed(1, 30)
                .mapToObj(n -> Records.job(n, "Job " + n, n == 7 ? JobState.CANCELED : JobState.FINISHED, "c" + n % 3))
                .toList());
        open(service.url(), "#/jobs/" + Records.jobId(99));
        assertThat(alert()).containsText(Records.jobId(99));

        page.getByText("Go to the overview").click();
        assertThat(rows("Jobs")).hasCount(25);
        assertThat(alert()).isEmpty();
        assertThat(filter("Tenant")).isHidden();
        page.getByText("Next").click();
        assertThat(rows("Jobs")).hasCount(5);
        filter("Cluster").fill("c1");
        assertThat(rows("Jobs")).hasCount(10);
        filter("State").selectOption("CANCELED");
        assertThat(rows("Jobs")).hasCount(1);
        page.getByTitle("Job 7").click();
        assertThat(page.locator("h1")).hasText("Job 7");
        page.goBack();
        assertThat(rows("Jobs")).hasCount(1);
    }

    @Test
    void findsAClusterByTheNameShownAndDropsTheFilterWithItsText() throws IOException {
        Service service = closeAfterTest(new Service(directory));
        service.keep(List.of(job(1, "Orders", "analytics/nightly-etl", 1), job(2, "Clicks", "ads/nightly-etl", 1)));
        open(service.url(), "");

        filter("Cluster").fill(page.getByText("analytics/").innerText());
        filter("Cluster").press("Enter");
        assertJobs("Orders");

        filter("Cluster").press("Control+a");
        filter("Cluster").press("Backspace");
        assertJobs("Orders", "Clicks");
        assertThat(page).hasURL(service.url() + "/#/");

        filter("Cluster").fill("ads");
        assertJobs("Clicks");
        // This empties a search box as its own button does.
        filter("Cluster").press("Escape");
        assertJobs("Orders", "Clicks");
    }

    @Test
    void filtersByTenantAndNameSortsBySizeAndKeepsThatInTheUrl() throws IOException {
        Key etl = new Key("etl", Secret.random());
        Key ads = new Key("ads", Secret.random());
        Key viewer = new Key(Principal.VIEWER.name(), Secret.random());
        Service service = closeAfterTest(Service.withKeys(directory, etl, ads, viewer));
        service.keep(
                List.of(
                        Records.of(etl, job(1, "Hourly orders", "analytics/etl", 20)),
                        Records.of(etl, job(2, "Orders & returns", "analytics/etl", 900)),
                        Records.of(etl, job(3, "Stock", "analytics/etl", 300))),
                etl);
        service.keep(List.of(Records.of(ads, job(4, "Orders by campaign", "ads/session", 500))), ads);
        open(service.url(), "");
        signIn(Tokens.bearer(viewer));
        assertJobs("Hourly orders", "Orders & returns", "Stock", "Orders by campaign");

        filter("Sort by").selectOption("bytes");
        assertJobs("Orders & returns", "Orders by campaign", "Stock", "Hourly orders");
        filter("Name or id").fill(" ORDERS ");
        assertJobs("Orders & returns", "Orders by campaign", "Hourly orders");
        filter("Tenant").fill("etl");
        assertJobs("Orders & returns", "Hourly orders");
        page.reload();
        assertJobs("Orders & returns", "Hourly orders");
        assertThat(filter("Tenant")).hasValue("etl");
        Layout.check(page, "filters");

        filter("Name or id").fill("s & r");
        assertJobs("Orders & returns");
        filter("Name or id").fill(Records.jobId(3));
        assertJobs("Stock");
        filter("Tenant").fill("no such/name");
        assertThat(page.getByText("bad value 'no such/name'")).isVisible();
        assertThat(rows("Jobs")).hasCount(0);
        assertThat(alert()).isEmpty();
        page.getByText("Clear filters").click();
        assertThat(rows("Jobs")).hasCount(4);

        page.getByText("Sign out").click();
        signIn(Tokens.bearer(ads));
        assertJobs("Orders by campaign");
        assertThat(filter("Tenant")).isHidden();
    }

    private static JobRecord job(int number, String name, String cluster, long mebibytes) {
        return Records.job(number, name, JobState.FINISHED, cluster, new long[] {mebibytes << 20});
    }

    private Locator filter(String label) {
        return page.getByLabel(label);
    }

    private void assertJobs(String... names) {
        assertThat(rows("Jobs").locator("a")).hasText(names);
    }
}
