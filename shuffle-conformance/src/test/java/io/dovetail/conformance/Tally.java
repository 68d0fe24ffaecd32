package io.dovetail.conformance;

import java.io.Serializable;

/** Sums up a bag of items, so that a lost, repeated or foreign one changes it. */
record Tally(long items, long payloadBytes, long fingerprint) implements Serializable {
    static final Tally NOTHING = new Tally(0, 0, 0);

    Tally plus(int producer, int sequence, int bytes) {
        return new Tally(items + 1, payloadBytes + bytes, fingerprint + Item.fingerprint(producer, sequence));
    }

    Tally plus(Tally other) {
        return new Tally(items + other.items, payloadBytes + other.payloadBytes, fingerprint + other.fingerprint);
    }

    Tally times(int factor) {
        return new Tally(items * factor, payloadBytes * factor, fingerprint * factor);
    }
}
