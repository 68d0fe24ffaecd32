package io.dovetail.conformance;

import java.util.Arrays;
import java.util.SplittableRandom;

/** A record that can be checked by itself: its incompressible payload follows from its origin. */
public final class Item {
    public int producer;
    public int sequence;
    public byte[] payload;

    static Item of(int producer, int sequence, int payloadBytes) {
        Item item = new Item();
        item.producer = producer;
        item.sequence = sequence;
        item.payload = new byte[payloadBytes];
        new SplittableRandom(fingerprint(producer, sequence)).nextBytes(item.payload);
        return item;
    }

    static long fingerprint(int producer, int sequence) {
        return new SplittableRandom((long) producer << 32 | sequence).nextLong();
    }

    boolean isIntact() {
        return Arrays.equals(payload, of(producer, sequence, payload.length).payload);
    }
}
