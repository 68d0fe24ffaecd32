package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.options.BoundingBox;
import io.dovetail.api.history.JobState;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** What the page says about the sizes of a result's subpartitions. */
class SkewChartIT extends BrowserFixture {
    private static final long MIB = 1 << 20;

    private record Shape(long[] sizes, String verdict, String headline) {}

    @Test
    void judgesEveryShapeWithEmptySubpartitions() throws IOException {
        long[] hotAmongFewKeys = sizes(25, 10 * MIB, 103, 0);
        hotAmongFewKeys[3] = 50 * MIB;
        List<Shape> shapes = List.of(
                new Shape(
                        sizes(5, 500 * MIB, 3, 0),
                        "Partly empty",
                        "3 of 8 subpartitions are empty, and the other 5 hold 500.0 MiB each."),
                new Shape(sizes(7, 500 * MIB, 1, 0), "Partly empty", "1 of 8 subpartitions is empty"),
                new Shape(sizes(5, 500 * MIB, 3, 90), "Partly empty", "3 of 8 subpartitions are empty or nearly so"),
                new Shape(sizes(25, 10 * MIB, 103, 0), "Partly empty", "103 of 128 subpartitions are empty"),
                new Shape(
                        hotAmongFewKeys,
                        "Skewed",
                        "Subpartition 3 holds 50.0 MiB, 5.0× the average of the other 24 that hold data."),
                new Shape(sizes(2, 500 * MIB, 126, 0), "Skewed", "126 of 128 subpartitions are empty"),
                new Shape(sizes(1, 500 * MIB, 1, 0), "Skewed", "Subpartition 0 holds 500.0 MiB, and the rest is empty"),
                new Shape(sizes(5, 500 * MIB, 3, 50 * MIB), "Uneven", "hold from 50.0 MiB to 500.0 MiB"),
                new Shape(sizes(1, 900, 127, 0), "Uneven, but small", "Subpartition 0 holds 900 B"),
                new Shape(sizes(4, 500 * MIB, 4, 400 * MIB), "Even", "holds 500.0 MiB, 1.1× the average"));

        show(shapes.stream().map(Shape::sizes).toArray(long[][]::new));

        for (int i = 0; i < shapes.size(); i++) {
            Locator result = page.locator(".result").nth(i);
            assertThat(result.locator(".badge")).hasText(shapes.get(i).verdict());
            assertThat(result.locator(".verdict strong"))
                    .containsText(shapes.get(i).headline());
        }
        Locator fewKeys = page.locator(".result").nth(3);
        assertThat(fewKeys).containsText("At most 25 tasks");
        assertThat(fewKeys).containsText("adaptive");
        assertThat(fewKeys.locator("rect.hot")).hasCount(0);
        Layout.check(page, "skew");
    }

    @Test
    void aTapReadsOutTheBarUnderTheFinger() throws IOException {
        long[] many = LongStream.range(0, 1000).map(index -> MIB + index).toArray();
        many[300] = 900 * MIB;
        show(new long[] {MIB, 2 * MIB, 40 * MIB, 0, 5 * MIB, 6 * MIB, 7 * MIB, 8 * MIB}, many);
        Layout.resize(page, Layout.PHONE);

        Locator few = page.locator(".chart").first();
        for (int bar : new int[] {6, 0, 3, 7, 2, 1, 5, 4}) {
            tap(few, bar);
            assertThat(few.locator("figcaption")).containsText("Subpartition " + bar + ":");
        }

        Locator ranges = page.locator(".chart").last();
        assertTrue(ranges.locator("rect.bar").first().boundingBox().width >= 6, "a finger can hit a bar");
        tap(ranges, 17);
        assertThat(ranges.locator("figcaption")).containsText("Largest of subpartitions 898 to 899");
        tap(ranges, 3);
        tap(ranges, 0);
        assertThat(ranges.locator("figcaption")).containsText("Subpartition 856:");
        Layout.check(page, "tapped-bar");
    }

    private void show(long[]... results) throws IOException {
        Service service = closeAfterTest(new Service(directory));
        service.keep(List.of(Records.job(1, "Shapes", JobState.FINISHED, "c", results)));
        open(service.url(), "#/jobs/" + Records.jobId(1));
        assertThat(page.locator(".result")).hasCount(results.length);
    }

    private void tap(Locator chart, int bar) {
        chart.scrollIntoViewIfNeeded();
        BoundingBox box = chart.locator("rect.bar").nth(bar).boundingBox();
        page.touchscreen().tap(box.x + box.width / 2, box.y + box.height - 10);
    }

    private static long[] sizes(int count, long size, int otherCount, long otherSize) {
        long[] sizes = new long[count + otherCount];
        Arrays.fill(sizes, otherSize);
        Arrays.fill(sizes, 0, count, size);
        return sizes;
    }
}
