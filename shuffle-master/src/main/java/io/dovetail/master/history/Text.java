package io.dovetail.master.history;

/** Fits text into a record's limits. */
final class Text {
    private Text() {}

    /** Cuts between characters, and marks the cut. */
    static String clip(String text, int maxLength) {
        if (text.length() <= maxLength) {
            return text;
        }
        int end = Character.isLowSurrogate(text.charAt(maxLength - 1)) ? maxLength - 2 : maxLength - 1;
        return text.substring(0, end) + "…";
    }
}
