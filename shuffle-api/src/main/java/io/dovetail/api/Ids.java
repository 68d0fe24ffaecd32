package io.dovetail.api;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.OptionalLong;

/** Epochs and worker ids: random 64-bit numbers, shown as 16 hexadecimal digits. */
public final class Ids {
    private static final SecureRandom RANDOM = new SecureRandom();

    private Ids() {}

    public static long random() {
        return RANDOM.nextLong();
    }

    public static String format(long id) {
        return HexFormat.of().toHexDigits(id);
    }

    /** Accepts only the form that {@link #format} produces. */
    public static OptionalLong parse(String text) {
        boolean isId = text.matches("[0-9a-f]{16}");
        return isId ? OptionalLong.of(HexFormat.fromHexDigitsToLong(text)) : OptionalLong.empty();
    }

    public static String describePartition(long epoch, int number) {
        return "partition " + format(epoch) + "/" + number;
    }
}
