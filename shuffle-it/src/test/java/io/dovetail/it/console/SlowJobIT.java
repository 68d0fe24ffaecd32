package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;

import com.microsoft.playwright.Locator;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The timeline of a job on real processes. A JobManager counts as silent only after 30 s, so this is slow. */
@Tag("faults")
@Tag("more-faults")
class SlowJobIT extends BrowserFixture {
    @Test
    void showsDataOnTaskManagersAWaitForARestartingWorkerAndASilentJobManager() {
        ProcessCluster cluster =
                closeAfterTest(ProcessCluster.in(directory).taskManagers(1, 1).start());
        String url = "http://127.0.0.1:" + cluster.workers().get(0).httpPort();
        new SelfCheckingJob(directory, Shape.of(2, 1, 100))
                .submitTo(cluster, Map.of("dovetail.enabled", "false"))
                .awaitSuccess();
        open(url, "");
        assertThat(rows("Jobs")).containsText("Finished2 partitions on TaskManagers");
        rows("Jobs").locator("a").click();
        assertThat(rows("Timeline")).containsText("dovetail.enabled");
        assertThat(page.locator(".settings")).containsText("dovetail.enabledfalse");
        Layout.check(page, "on-taskmanagers");

        WorkerProcess restarted = cluster.workers().get(1);
        SelfCheckingJob job = new SelfCheckingJob(directory, Shape.of(4, 2, 20_000));
        job.hold(CONSUMER);
        FlinkJob run = job.submitTo(cluster);
        run.await("the first consumer", () -> job.finished(PRODUCER) == 4 && job.held(CONSUMER) == 1);
        open(url, "#/jobs/" + run.id());

        // With one slot, the second consumer starts only now, and needs the stopped worker.
        restarted.terminate();
        job.release(CONSUMER);
        Locator wait = rows("Timeline").filter(new Locator.FilterOptions().setHasText("Tasks waited"));
        assertThat(wait.first()).containsText(restarted.address());
        assertThat(tile("Waited")).containsText(Pattern.compile("[1-9]\\d* s"));

        cluster.jobManager().kill();
        assertThat(page.locator(".title .badge")).hasText("JobManager silent");
        assertThat(page.locator(".callout").first()).containsText("The JobManager has been silent since");
        assertThat(rows("Timeline").last()).containsText("heard from the JobManager");
        Layout.check(page, "silent-jobmanager");
        page.getByText("All jobs").click();
        assertThat(rows("Jobs").first())
                .containsText(Pattern.compile("JobManager silentSince .*Waited \\d+ s for workers"));
        Layout.check(page, "silent-jobmanager-in-list");
    }
}
