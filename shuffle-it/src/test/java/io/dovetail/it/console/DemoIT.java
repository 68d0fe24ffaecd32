package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.dovetail.demo.Demo;
import io.dovetail.testing.FakeWallClock;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs what {@code ./demo --keep} runs. Its screenshot {@code demo-wide-light.png} is the picture in the README. */
@Tag("faults")
class DemoIT extends BrowserFixture {
    @Test
    void printsTheFiguresThatThePageShowsAndTheTrueTimeAfterAJumpOfTheClock() throws IOException {
        FakeWallClock clock = new FakeWallClock(directory.resolve("clock"));
        Process demo = clock.on(new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        Demo.class.getName(),
                        directory.toString(),
                        System.getProperty("dovetail.test.home"),
                        System.getProperty("dovetail.test.flink"),
                        "keep"))
                .redirectErrorStream(true)
                .start();
        closeAfterTest(() -> {
            demo.destroy();
            demo.waitFor();
        });
        assertTrue(demo.inputReader(UTF_8).lines().anyMatch(line -> line.contains("Starting Flink")));
        clock.setAhead(Duration.ofHours(1));
        String output = demo.inputReader(UTF_8)
                .lines()
                .takeWhile(line -> !line.startsWith("Press Ctrl-C"))
                .collect(Collectors.joining("\n"));
        Matcher printed = Pattern.compile("(?s)Shuffled: +(\\S+ MiB), (\\S+ MiB compressed).*stays up: +(\\S+)/ ")
                .matcher(output);
        assertTrue(printed.find(), output);
        assertFalse(output.contains(" MB"), output);
        assertFalse(Pattern.compile("\\d{4} s  ").matcher(output).find(), output);

        open(printed.group(3), "");
        rows("Jobs").locator("a").click();

        assertThat(tile("Shuffled").locator("dd")).hasText(new String[] {printed.group(1), printed.group(2)});
        assertThat(page.locator(".badge").first()).hasText("Finished");
        assertThat(page.locator(".result .badge")).hasText("Skewed");
        Layout.check(page, "demo");
    }
}
