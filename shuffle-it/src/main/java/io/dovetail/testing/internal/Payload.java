package io.dovetail.testing.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Records whose every byte follows from their number, and which compress to about two thirds. */
final class Payload {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private Payload() {}

    /** Overwrites all of the array with the record that has this number. */
    static byte[] fill(byte[] record, long number) {
        LONGS.set(record, 0, number);
        long word = 0;
        int at = Long.BYTES;
        for (; at + Long.BYTES <= record.length; at += Long.BYTES) {
            // Of every 64 bytes, the second half repeats a word.
            word = at % 64 < 32 ? scramble(number + at * GOLDEN_RATIO) : word;
            LONGS.set(record, at, word);
        }
        for (; at < record.length; at++) {
            record[at] = (byte) (number + at);
        }
        return record;
    }

    static long number(byte[] record) {
        return (long) LONGS.get(record, 0);
    }

    /** A one-to-one mix, so that in a sum of them a lost record and a doubled one do not cancel out. */
    static long scramble(long number) {
        long mixed = (number + 1) * GOLDEN_RATIO;
        mixed = (mixed ^ (mixed >>> 32)) * GOLDEN_RATIO;
        return mixed ^ (mixed >>> 29);
    }
}
