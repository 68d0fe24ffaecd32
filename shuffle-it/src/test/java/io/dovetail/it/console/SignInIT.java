package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.history.JobState;
import io.dovetail.worker.http.Tokens;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What each key is shown, and that nothing of it stays after a sign-out. */
class SignInIT extends BrowserFixture {
    private static final String JOB = "#/jobs/" + Records.jobId(1);

    private final Key etl = new Key("etl", Secret.random());
    private final Key ads = new Key("ads", Secret.random());
    private final Key admin = new Key("admin", Secret.random());

    private Service service;

    @BeforeEach
    void startWorkers() throws IOException {
        service = closeAfterTest(Service.withKeys(directory, etl, ads, admin));
        service.keep(List.of(Records.of(etl, Records.job(1, "Ours", JobState.FINISHED, "c"))), etl);
        service.keep(List.of(Records.of(ads, Records.job(1, "Theirs", JobState.FINISHED, "c"))), ads);
    }

    @Test
    void aVisitorSignsInSeesOneTenantsJobsAndSignsOut() throws IOException {
        open(service.url(), JOB);
        signIn(etl.secret().reveal());
        assertThat(alert()).containsText("not the token");
        Layout.check(page, "sign-in");
        signIn(Tokens.bearer(etl));
        assertThat(page.locator("h1")).hasText("Ours");
        assertThat(page).hasURL(service.url() + "/" + JOB);
        assertEquals("", page.evaluate("document.cookie"));
        page.getByText("All jobs").click();
        assertThat(rows("Jobs")).hasCount(1);
        assertThat(rows("Jobs")).containsText("etl");

        page.getByText("Sign out etl").click();
        assertThat(page.getByLabel("Token")).isVisible();
        assertEquals(List.of(), profile.cookies());
        signIn(Tokens.bearer(ads));
        assertThat(rows("Jobs")).containsText("Theirs");

        Files.writeString(Service.keysFile(directory), "etl=" + etl.secret().reveal());
        assertSignedOut(page, "Theirs");
        Layout.check(page, "signed-out");
        button("Sign in").click();
        assertThat(page.getByLabel("Token")).isVisible();
    }

    @Test
    void aSignOutClearsTheOtherTabsAtOnceAndBackShowsNothing() {
        open(service.url(), JOB);
        signIn(Tokens.bearer(etl));
        assertThat(page).hasTitle("Ours · Dovetail");
        Page other = page;
        // Like a tab in the background, this one now asks the worker nothing.
        other.evaluate("Object.defineProperty(document, 'hidden', {value: true})");
        open(service.url(), JOB);
        page.getByText("All jobs").click();
        assertThat(rows("Jobs")).containsText("Ours");

        page.getByText("Sign out etl").click();

        assertSignedOut(other, "Ours");
        assertThat(page.getByLabel("Token")).isVisible();
        page.goBack();
        assertThat(button("Sign in")).isVisible();
        assertFalse(page.content().contains("Ours"));
    }

    @Test
    void aTabDropsItsJobsWhenTheSessionIsNowAnotherTenants() {
        open(service.url(), "");
        signIn(Tokens.bearer(etl));
        assertThat(rows("Jobs")).containsText("Ours");
        Page list = page;
        open(service.url(), JOB);
        assertThat(page.locator("h1")).hasText("Ours");

        // The cookie is replaced without a moment in which a tab would get 401.
        page.evaluate(
                "token => fetch('.', {method: 'POST', body: new URLSearchParams({token})}).then(() => {})",
                Tokens.bearer(ads));
        refresh();

        assertSignedOut(list, "Ours");
        assertThat(page.locator("main")).containsText("There is nothing to show");
        assertFalse(page.content().contains("Ours"));
    }

    @Test
    void offersMetricsOnlyToAKeyThatMayReadThem() {
        open(service.url(), "");
        signIn(Tokens.bearer(etl));
        assertThat(rows("Jobs")).hasCount(1);
        assertThat(page.getByText("Metrics")).hasCount(0);
        Layout.check(page, "tenant");

        page.getByText("Sign out etl").click();
        signIn(Tokens.bearer(admin));
        page.getByText("Metrics").click();
        assertThat(page.locator("body")).containsText("# TYPE dovetail_");
    }

    private Locator button(String name) {
        return page.getByRole(AriaRole.BUTTON, new Page.GetByRoleOptions().setName(name));
    }

    private static void assertSignedOut(Page tab, String jobName) {
        assertThat(tab.getByRole(AriaRole.ALERT)).containsText("You are signed out");
        for (String gone : List.of(jobName, "127.0.0.1", "Sign out")) {
            assertFalse(tab.content().contains(gone), gone);
        }
    }
}
