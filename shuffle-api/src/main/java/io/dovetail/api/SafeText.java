package io.dovetail.api;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes text from a peer, a certificate or a user safe for a log, a terminal or a size-limited record. */
public final class SafeText {
    private static final int MAX_LINE_LENGTH = 2000;
    private static final int MAX_QUOTED_LENGTH = 300;

    /** Characters that could start an escape sequence, break a line or reverse the rest of it. */
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069]");

    private SafeText() {}

    public static String asLine(String text) {
        return CharMatcher.javaIsoControl().replaceFrom(Ascii.truncate(text, MAX_LINE_LENGTH, "..."), ' ');
    }

    public static String printable(String text) {
        return UNPRINTABLE.matcher(text).replaceAll("?");
    }

    public static String quote(@Nullable Object text) {
        return "'" + Ascii.truncate(printable(String.valueOf(text)), MAX_QUOTED_LENGTH, "...") + "'";
    }

    /** Truncates without splitting a surrogate pair, and marks the cut with an ellipsis. */
    public static String clip(String text, int maxLength) {
        if (text.length() <= maxLength) {
            return text;
        }
        int end = Character.isLowSurrogate(text.charAt(maxLength - 1)) ? maxLength - 2 : maxLength - 1;
        return text.substring(0, end) + "…";
    }
}
