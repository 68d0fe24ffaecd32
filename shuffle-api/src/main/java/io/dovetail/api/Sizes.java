package io.dovetail.api;

import java.util.List;
import java.util.Locale;

/** Formats numbers of bytes for people, in the web page's units. */
public final class Sizes {
    private static final List<String> UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

    private Sizes() {}

    public static String format(long bytes) {
        double amount = (double) bytes;
        int unit = 0;
        while (amount >= 1023.95) {
            amount /= 1024;
            unit++;
        }
        return String.format(Locale.ROOT, unit == 0 ? "%.0f %s" : "%.1f %s", amount, UNITS.get(unit));
    }
}
