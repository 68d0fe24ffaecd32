package io.dovetail.testing.internal;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/**
 * The size and form of a {@link SelfCheckingJob}.
 *
 * @param relays the parallelism of a middle stage, fed by hash, or 0 for none
 * @param consumers the parallelism of the last stage, or -1 for Flink to decide it
 * @param exchange what feeds the last stage
 */
public record Shape(int producers, int relays, int consumers, long recordsEach, int recordBytes, Exchange exchange)
        implements Serializable {

    /** How records are dealt out. */
    public enum Exchange {
        HASH,
        /** By hash, but a third of the records share one key. */
        SKEWED,
        REBALANCE,
        RESCALE,
        BROADCAST
    }

    public Shape {
        if (recordBytes < Long.BYTES) {
            throw new IllegalArgumentException("A record needs 8 bytes for its number, not " + recordBytes);
        }
    }

    /** Returns two stages that exchange records of 100 bytes by hash. */
    public static Shape of(int producers, int consumers, long recordsEach) {
        return new Shape(producers, 0, consumers, recordsEach, 100, Exchange.HASH);
    }

    public Shape withRelays(int count) {
        return new Shape(producers, count, consumers, recordsEach, recordBytes, exchange);
    }

    public Shape withRecordBytes(int bytes) {
        return new Shape(producers, relays, consumers, recordsEach, bytes, exchange);
    }

    public Shape withExchange(Exchange kind) {
        return new Shape(producers, relays, consumers, recordsEach, recordBytes, kind);
    }

    public long records() {
        return producers * recordsEach;
    }

    public long bytes() {
        return records() * recordBytes;
    }

    List<String> toArguments() {
        return Stream.<Object>of(producers, relays, consumers, recordsEach, recordBytes, exchange)
                .map(String::valueOf)
                .toList();
    }

    static Shape fromArguments(List<String> words) {
        return new Shape(
                Integer.parseInt(words.get(0)),
                Integer.parseInt(words.get(1)),
                Integer.parseInt(words.get(2)),
                Long.parseLong(words.get(3)),
                Integer.parseInt(words.get(4)),
                Exchange.valueOf(words.get(5)));
    }
}
