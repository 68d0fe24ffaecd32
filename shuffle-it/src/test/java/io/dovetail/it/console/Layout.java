package io.dovetail.it.console;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.ColorScheme;
import com.microsoft.playwright.options.ViewportSize;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** Checks that a page fits screens of every width, and saves pictures of it if {@code -Dscreenshots} is given. */
final class Layout {
    static final int PHONE = 390;
    static final int WIDE = 1280;
    static final int HEIGHT = 800;

    /** Some are just above a width at which style.css changes the arrangement. */
    private static final List<Integer> WIDTHS = List.of(320, PHONE, 560, 840, 1050, WIDE);

    /** Lists each text and drawing that leaves the screen or its box. Only a text with a title may be shortened. */
    private static final String FIND_CUT_OFF = """
            () => {
              const screen = document.documentElement;
              const found = screen.scrollWidth > screen.clientWidth ? ['The page scrolls sideways'] : [];
              const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
              while (walker.nextNode()) {
                const node = walker.currentNode;
                const isText = node instanceof Text && node.data.trim() !== '';
                const part = node.parentElement.closest('.shortened[title]') ?? node;
                if (!isText && !node.matches?.('svg, input, select, button')) continue;
                const range = new Range();
                range.selectNode(part);
                const box = (part instanceof Element ? part : range).getBoundingClientRect();
                for (let outer = part.parentElement; outer && box.width > 0; outer = outer.parentElement) {
                  const confines = getComputedStyle(outer).overflowX !== 'visible'
                      || outer.matches('html, td, th, .tile, .card, .chart, .axis > *');
                  const limit = outer.getBoundingClientRect();
                  if (confines && (box.left < limit.left - 1 || box.right > limit.right + 1)) {
                    found.push(`${isText ? node.data.slice(0, 30) : node.tagName} leaves its ${outer.tagName}`);
                    break;
                  }
                }
              }
              return found;
            }""";

    private Layout() {}

    static void check(Page page, String name) {
        ViewportSize before = page.viewportSize();
        for (int width : WIDTHS) {
            resize(page, width);
            if (Boolean.getBoolean("screenshots") && (width == PHONE || width == WIDE)) {
                photograph(page, name + (width == PHONE ? "-phone" : "-wide"));
            }
            assertEquals(List.of(), page.evaluate(FIND_CUT_OFF), name + " at " + width + " px");
        }
        resize(page, before.width);
    }

    /** Returns once the page has had a frame to notice the width, and another to redraw its charts. */
    static void resize(Page page, int width) {
        page.setViewportSize(width, HEIGHT);
        page.evaluate("() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
    }

    private static void photograph(Page page, String name) {
        page.evaluate("scrollTo(0, 0)");
        for (ColorScheme theme : List.of(ColorScheme.DARK, ColorScheme.LIGHT)) {
            page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(theme));
            Path file = Path.of("target/screenshots", name + "-" + theme.name().toLowerCase(Locale.ROOT) + ".png");
            page.screenshot(new Page.ScreenshotOptions().setFullPage(true).setPath(file));
        }
    }
}
