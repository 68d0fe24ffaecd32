package io.dovetail.api;

import java.time.Duration;

/** Formats lengths of time for people. */
public final class Durations {
    private Durations() {}

    /** Rounds down to the two largest units, as in "1 min 5 s". */
    public static String format(long millis) {
        Duration time = Duration.ofMillis(millis);
        if (time.toMinutes() == 0) {
            return time.toSeconds() == 0 ? millis + " ms" : time.toSeconds() + " s";
        }
        return time.toHours() == 0
                ? time.toMinutes() + " min " + time.toSecondsPart() + " s"
                : time.toHours() + " h " + time.toMinutesPart() + " min";
    }

    /** Uses the largest unit that loses nothing, as in "90 s", which is how settings are written. */
    public static String formatExactly(Duration time) {
        long millis = time.toMillis();
        if (millis % 3_600_000 == 0) {
            return time.toHours() + " h";
        }
        if (millis % 60_000 == 0) {
            return time.toMinutes() + " min";
        }
        return millis % 1000 == 0 ? time.toSeconds() + " s" : millis + " ms";
    }
}
