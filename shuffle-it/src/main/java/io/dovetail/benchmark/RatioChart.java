package io.dovetail.benchmark;

import com.google.common.xml.XmlEscapers;
import io.dovetail.benchmark.Ratios.Ratio;
import java.util.Formatter;
import java.util.List;
import java.util.Locale;

/** Draws a bar for each job's median ratio, a whisker for its spread, and a line at Flink's own time. */
final class RatioChart {
    private static final int WIDTH = 680;
    private static final int LEFT = 110;
    private static final int PLOT = 500;
    private static final int TOP = 60;
    private static final int ROW = 28;

    private RatioChart() {}

    static String draw(List<Ratio> ratios) {
        double unit = PLOT
                / Math.max(1.1, ratios.stream().mapToDouble(Ratio::most).max().orElse(1));
        int bottom = TOP + ROW * ratios.size();
        Formatter svg = new Formatter(Locale.ROOT);
        svg.format(
                "<svg xmlns='http://www.w3.org/2000/svg' role='img' width='%1$d' height='%2$d' viewBox='0 0 %1$d %2$d'",
                WIDTH, bottom + 16);
        svg.format(" font-family='sans-serif' font-size='13' fill='#1f2933'>%n");
        svg.format("<title>Job time with Dovetail, as a share of the time with Flink's own shuffle</title>%n");
        svg.format("<rect width='100%%' height='100%%' fill='#fff'/>%n");
        svg.format("<text x='16' y='24' font-weight='bold'>Job time with Dovetail: shorter is faster</text>%n");
        svg.format(
                "<text x='%.1f' y='%d' text-anchor='middle'>Flink's own shuffle = 1</text>%n", LEFT + unit, TOP - 12);
        int y = TOP + ROW / 2;
        for (Ratio ratio : ratios) {
            String job = XmlEscapers.xmlContentEscaper().escape(ratio.job());
            svg.format("<text x='%d' y='%d' text-anchor='end'>%s</text>%n", LEFT - 8, y + 4, job);
            svg.format(
                    "<rect x='%d' y='%d' width='%.1f' height='18' fill='#5b9bd5'/>%n",
                    LEFT, y - 9, unit * ratio.median());
            svg.format(
                    "<path d='M%.1f %dH%.1f' stroke='#1f2933'/>%n",
                    LEFT + unit * ratio.least(), y, LEFT + unit * ratio.most());
            svg.format("<text x='%d' y='%d' text-anchor='end'>%.2f</text>%n", WIDTH - 16, y + 4, ratio.median());
            y += ROW;
        }
        svg.format("<path d='M%.1f %dV%d' stroke='#1f2933' stroke-dasharray='4 3'/>%n", LEFT + unit, TOP - 6, bottom);
        return svg.format("</svg>%n").toString();
    }
}
