package io.dovetail.it.console;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a new profile in one shared browser, and fails it on any fault that the browser notes. */
abstract class BrowserFixture {
    static Chromium chromium;

    /** JUnit closes the browser after the last test class. */
    @RegisterExtension
    static final BeforeAllCallback START_BROWSER = context -> chromium = context.getRoot()
            .getStore(ExtensionContext.Namespace.GLOBAL)
            .getOrComputeIfAbsent(Chromium.class, key -> new Chromium(), Chromium.class);

    @TempDir
    Path directory;

    BrowserContext profile;
    Page page;

    private final Deque<AutoCloseable> started = new ArrayDeque<>();

    @BeforeEach
    void startProfile() {
        chromium.faults.clear();
        profile = chromium.newProfile();
    }

    @AfterEach
    void stopAll() throws Exception {
        profile.close();
        for (AutoCloseable each : started) {
            each.close();
        }
        assertEquals(List.of(), chromium.faults);
    }

    <T extends AutoCloseable> T closeAfterTest(T resource) {
        started.push(resource);
        return resource;
    }

    void open(String location, String fragment) {
        page = chromium.open(profile, location, fragment);
    }

    /** Spares the wait for the next refresh: the page asks at once when its window gets the focus. */
    void refresh() {
        page.evaluate("dispatchEvent(new Event('focus'))");
    }

    void signIn(String token) {
        page.getByLabel("Token").fill(token);
        page.keyboard().press("Enter");
    }

    Locator rows(String table) {
        return page.locator("table[aria-label='" + table + "'] tbody tr");
    }

    Locator tile(String title) {
        return page.locator(".tile:has(dt:text-is('" + title + "'))");
    }

    /** Returns the row of the worker with this data port. */
    Locator worker(int port) {
        return page.locator("table[aria-label='Workers'] tr:has(.lead > code:text-is('127.0.0.1:" + port + "'))");
    }

    Locator alert() {
        return page.getByRole(AriaRole.ALERT);
    }
}
