package io.dovetail.api.history;

/** The kinds of {@link TimelineEvent}. Their names are stored. */
public enum EventType {
    /** Tasks got no data from a worker, or could give it none. */
    WAIT,
    /** The master could not reach one of the job's workers. */
    OUTAGE,
    LOSS,
    RERUN,
    QUOTA,
    NO_SPACE,
    FALLBACK,
    /** Data stays in the engine's own shuffle, for another reason than a fallback. */
    LOCAL,
    SETTING,
    FAILURE,
    RECOVERY,
    JOBMANAGER_SILENT
}
