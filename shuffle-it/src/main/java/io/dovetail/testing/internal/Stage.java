package io.dovetail.testing.internal;

/** The vertices of a {@link SelfCheckingJob}, and where their tasks can be held. */
public enum Stage {
    /** Held halfway through its records. */
    PRODUCER,
    /** Passes records on, in a job of three stages. Held at its first record. */
    RELAY,
    /** Held at its first record. */
    CONSUMER
}
