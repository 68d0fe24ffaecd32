package io.dovetail.api;

import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.stream.IntStream;

/** Suggests the name that someone meant to type. */
public final class Spelling {
    private Spelling() {}

    public static String nearest(String typed, Collection<String> known) {
        return Collections.min(known, Comparator.comparingInt(name -> distance(typed, name)));
    }

    /** Returns the Levenshtein distance. */
    public static int distance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int replaced = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
