package io.dovetail.worker.common;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Limits the log lines that clients can cause in a minute. Safe for all threads. */
public final class LogThrottle {
    private static final Logger LOG = LoggerFactory.getLogger(LogThrottle.class);
    private static final int LINES_PER_MINUTE = 60;

    private long lines;
    private int seconds;

    public synchronized boolean allowsLine() {
        return ++lines <= LINES_PER_MINUTE;
    }

    /** Call it once a second. */
    public synchronized void tick() {
        if (++seconds == 60) {
            if (lines > LINES_PER_MINUTE) {
                LOG.warn("Left out {} more lines about clients in the last minute.", lines - LINES_PER_MINUTE);
            }
            seconds = 0;
            lines = 0;
        }
    }
}
