package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.microsoft.playwright.Locator;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.ResultInfo;
import io.dovetail.api.history.TimelineEvent;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.http.Tokens;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Every table fits a phone, even with the longest names that the service accepts. */
class LongTextIT extends BrowserFixture {
    @Test
    void showsTheWholeMeterOfADiskAndAWorkersSite() throws IOException {
        String host = "worker-0.dovetail-workers." + "w".repeat(60) + ".svc.cluster.local";
        WorkerConfig config = new WorkerConfig()
                .with(c -> c.zone = "eu-1a")
                .with(c -> c.advertise = Optional.of(new WorkerAddress(host, 9_000)))
                .with(c -> c.fileAccess = new Disks(1000L << 30, 291L << 30));
        open(closeAfterTest(new Service(directory, config)).url(), "");

        Locator worker = rows("Workers").first();
        assertThat(worker).containsText("Zone eu-1a");
        assertThat(worker).containsText("Advertised as " + host + ":9000");
        assertThat(worker).containsText("71%");
        Layout.check(page, "disk-use");
        Layout.resize(page, Layout.PHONE);
        double filled = worker.locator(".meter .faint").boundingBox().width;
        assertEquals(0.71, filled / worker.locator(".meter").boundingBox().width, 0.01);
    }

    @Test
    void fitsTheLongestNamesOfJobsTenantsAndClusters() throws IOException {
        Key tenant = new Key("W".repeat(40), Secret.random());
        String name = "insert-into_default_catalog.default_database.orders_by_customer,".repeat(8);
        long[] sizes = new long[1 << 17];
        Arrays.fill(sizes, 1 << 20);
        sizes[30_000] = 1023L << 30;
        String cluster = "n".repeat(63) + "/" + "c".repeat(253);
        String operator = "HashJoin".repeat(25);
        JobRecord job = Records.explained(
                Records.job(1, name, JobState.FAILED, cluster, new long[] {1, 1}, sizes, new long[] {1}),
                Collections.nCopies(3, new ResultInfo(operator, List.of(operator, operator), 1023L << 40, 1_000_000)),
                List.of(new TimelineEvent(0, "FAILURE", 3_599_000, "", "", "x".repeat(700))),
                0);
        Service service = closeAfterTest(Service.withKeys(directory, tenant));
        service.keep(List.of(Records.of(tenant, job), Records.of(tenant, job)), tenant);

        open(service.url(), "");
        signIn(Tokens.bearer(tenant));
        assertThat(rows("Jobs")).hasCount(2);
        Layout.check(page, "long-names");

        page.getByTitle(name).first().click();
        assertThat(page.locator("h1")).hasText(name);
        assertThat(rows("Other runs")).hasCount(1);
        Layout.check(page, "long-names-job");
        page.locator(".plot").last().press("Enter");
        page.locator(".plot").last().press("Enter");
        Layout.check(page, "long-names-zoomed");
    }
}
