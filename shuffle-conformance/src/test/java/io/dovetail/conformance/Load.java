package io.dovetail.conformance;

import java.io.Serializable;

/** What a producing vertex emits. */
record Load(int producers, int itemsEach, int payloadBytes) implements Serializable {
    Tally tally() {
        Tally tally = Tally.NOTHING;
        for (int producer = 0; producer < producers; producer++) {
            tally = tally.plus(tallyOf(producer));
        }
        return tally;
    }

    Tally tallyOf(int producer) {
        Tally tally = Tally.NOTHING;
        for (int sequence = 0; sequence < itemsEach; sequence++) {
            tally = tally.plus(producer, sequence, payloadBytes);
        }
        return tally;
    }

    long bytes() {
        return (long) producers * itemsEach * payloadBytes;
    }
}
