package io.dovetail.benchmark;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Rows of keys, amounts, dates and words, to cut records from. A copy is all that making or checking one costs. */
public final class TableData {
    /** The longest piece that can be cut. */
    static final int MAX_PIECE_BYTES = 64 * 1024;

    /** Sixteen times a block, so that a codec seldom sees the same piece twice. */
    private static final int PLACES = 1 << 20;

    private static final String[] STATES = {"DELIVERED IN PERSON", "AWAITING PAYMENT", "RETURNED", "SHIPPED BY RAIL"};
    private static final String[] WORDS = {
        "urgent ", "pallets ", "left at ", "warehouse ", "invoice ", "customer ", "pending ", "fragile "
    };
    private static final byte[] ROWS = rows();

    private TableData() {}

    /** Fills the array, from {@code start} on, with the piece that belongs to this number. */
    public static void fill(byte[] target, int start, long number) {
        System.arraycopy(ROWS, place(number), target, start, target.length - start);
    }

    public static boolean matches(byte[] record, int start, long number) {
        int place = place(number);
        return Arrays.equals(record, start, record.length, ROWS, place, place + record.length - start);
    }

    public static long scramble(long number) {
        long mixed = (number + 1) * 0x9E3779B97F4A7C15L;
        mixed = (mixed ^ (mixed >>> 32)) * 0xD6E8FEB86659FD93L;
        return mixed ^ (mixed >>> 32);
    }

    private static int place(long number) {
        return (int) scramble(number) & (PLACES - 1);
    }

    private static byte[] rows() {
        SplittableRandom random = new SplittableRandom(1);
        StringBuilder rows = new StringBuilder();
        while (rows.length() < PLACES + MAX_PIECE_BYTES) {
            rows.append(random.nextInt(1_000_000))
                    .append('|')
                    .append(random.nextInt(500))
                    .append(".00|2024-0");
            rows.append(random.nextInt(1, 10))
                    .append('-')
                    .append(random.nextInt(10, 29))
                    .append('|');
            rows.append(STATES[random.nextInt(STATES.length)]).append('|');
            for (int i = 0; i < 4; i++) {
                rows.append(WORDS[random.nextInt(WORDS.length)]);
            }
        }
        return rows.toString().getBytes(StandardCharsets.US_ASCII);
    }
}
