package io.dovetail.master.core.history;

/** Fits text into a record's limits. */
public final class Text {
    private Text() {}

    /** Cuts between characters, and marks the cut. */
    public static String clip(String text, int maxLength) {
        if (text.length() <= maxLength) {
            return text;
        }
        int end = Character.isLowSurrogate(text.charAt(maxLength - 1)) ? maxLength - 2 : maxLength - 1;
        return text.substring(0, end) + "…";
    }
}
