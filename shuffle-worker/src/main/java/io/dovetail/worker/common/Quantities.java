package io.dovetail.worker.common;

import com.google.common.base.CharMatcher;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes sizes and durations with the units that Flink's own settings take, where 1 KB is 1024 bytes. */
public final class Quantities {
    /** {@code spellings} is a regular expression. */
    private record Unit(String symbol, long factor, String spellings) {}

    private static final List<Unit> SIZES = List.of(
            new Unit("TB", 1L << 40, "ti?b?|(tera|tebi)bytes?"),
            new Unit("GB", 1L << 30, "gi?b?|(giga|gibi)bytes?"),
            new Unit("MB", 1L << 20, "mi?b?|(mega|mebi)bytes?"),
            new Unit("KB", 1L << 10, "ki?b?|(kilo|kibi)bytes?"),
            new Unit("bytes", 1, "|b|bytes?"));

    private static final List<Unit> MILLIS = List.of(
            new Unit("d", 86_400_000, "d|days?"),
            new Unit("h", 3_600_000, "h|hrs?|hours?"),
            new Unit("min", 60_000, "m|mins?|minutes?"),
            new Unit("s", 1000, "|s|secs?|seconds?"),
            new Unit("ms", 1, "ms|millis?|milliseconds?"));

    /** A point before exactly three digits may be a thousands separator, so it is refused, as a comma is. */
    private static final Pattern TERM = Pattern.compile("(\\d[\\d_]{0,24}(?:\\.\\d{1,2})?)(?![\\d_.]) *([a-z]*) *");

    private Quantities() {}

    public static long bytes(String text) {
        return sum(text, SIZES)
                .orElseThrow(() -> expected("a size such as '50 MB', '1.5g' or a whole number of bytes", text));
    }

    public static Duration duration(String text) {
        return sum(text, MILLIS)
                .map(Duration::ofMillis)
                .or(() -> iso(text))
                .orElseThrow(() -> expected("a time such as '90 min', '7d' or a whole number of seconds", text));
    }

    /** Returns the error for a bad value. The caller adds where the value came from. */
    public static IllegalArgumentException expected(String form, String text) {
        return new IllegalArgumentException("'" + text + "' is not " + form);
    }

    public static String formatBytes(long bytes) {
        return format(bytes, SIZES);
    }

    public static String formatDuration(Duration duration) {
        return format(duration.toMillis(), MILLIS);
    }

    /** Adds up terms, as in {@code 1h 30min}. A number without a unit must be whole, and stand alone. */
    private static Optional<Long> sum(String text, List<Unit> units) {
        String plain = CharMatcher.whitespace().trimAndCollapseFrom(text, ' ').toLowerCase(Locale.ROOT);
        Matcher term = TERM.matcher(plain);
        BigDecimal total = BigDecimal.ZERO;
        int at = 0;
        do {
            if (!term.region(at, plain.length()).lookingAt()) {
                return Optional.empty();
            }
            String number = term.group(1);
            String spelling = term.group(2);
            Optional<Unit> unit = units.stream()
                    .filter(known -> spelling.matches(known.spellings))
                    .findFirst();
            if (unit.isEmpty() || (spelling.isEmpty() && (!number.equals(plain) || number.contains(".")))) {
                return Optional.empty();
            }
            total = total.add(new BigDecimal(number.replace("_", "")).multiply(BigDecimal.valueOf(unit.get().factor)));
            at = term.end();
        } while (at < plain.length());
        return total.toBigInteger().bitLength() < Long.SIZE ? Optional.of(total.longValue()) : Optional.empty();
    }

    private static Optional<Duration> iso(String text) {
        try {
            long millis =
                    Duration.parse(CharMatcher.whitespace().trimFrom(text)).toMillis();
            return millis < 0 ? Optional.empty() : Optional.of(Duration.ofMillis(millis));
        } catch (DateTimeParseException | ArithmeticException e) {
            return Optional.empty();
        }
    }

    private static String format(long amount, List<Unit> units) {
        Unit largest = units.stream()
                .filter(unit -> amount == 0 ? unit.factor == 1 : amount % unit.factor == 0)
                .findFirst()
                .orElseThrow();
        return amount / largest.factor + " " + largest.symbol;
    }
}
