package io.dovetail.testing.internal;

import java.nio.ByteBuffer;
import java.util.stream.LongStream;

/**
 * What consumers received, in a form that adds up in any order.
 *
 * @param damaged records whose bytes were not those of their number
 * @param fingerprint the sum of the records' scrambled numbers
 */
record Tally(long records, long damaged, long fingerprint) {
    static final Tally NOTHING = new Tally(0, 0, 0);

    /** Returns the tally of the numbers from 0 up to the count, each intact and once. */
    static Tally ofFirst(long count) {
        return new Tally(
                count, 0, LongStream.range(0, count).map(Payload::scramble).sum());
    }

    static Tally fromBytes(byte[] bytes) {
        ByteBuffer fields = ByteBuffer.wrap(bytes);
        return new Tally(fields.getLong(), fields.getLong(), fields.getLong());
    }

    byte[] toBytes() {
        return ByteBuffer.allocate(3 * Long.BYTES)
                .putLong(records)
                .putLong(damaged)
                .putLong(fingerprint)
                .array();
    }

    Tally plus(Tally other) {
        return new Tally(records + other.records, damaged + other.damaged, fingerprint + other.fingerprint);
    }
}
