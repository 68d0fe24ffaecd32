package io.dovetail.benchmark;

import java.io.Serializable;
import java.util.List;
import java.util.stream.LongStream;

/** A job with as many tasks in each stage. Each record is its number and then that number's table data. */
record Load(Routing routing, int tasks, long records, int recordBytes, int exchanges) implements Serializable {
    private static final int FEW_TASKS = 16;
    private static final int WARM_UP_TASKS = 64;

    enum Routing {
        HASH,
        SKEWED,
        BROADCAST
    }

    Load(Routing routing, int tasks, long records, int recordBytes) {
        this(routing, tasks, records, recordBytes, 1);
    }

    static Load parse(List<String> words) {
        return new Load(
                Routing.valueOf(words.get(0)),
                Integer.parseInt(words.get(1)),
                Long.parseLong(words.get(2)),
                Integer.parseInt(words.get(3)),
                Integer.parseInt(words.get(4)));
    }

    List<String> words() {
        return List.of(routing.name(), "" + tasks, "" + records, "" + recordBytes, "" + exchanges);
    }

    Load scaled(double scale) {
        int fewer = (int) Math.max(FEW_TASKS, tasks * Math.sqrt(scale));
        return new Load(routing, Math.min(tasks, fewer), Math.max(1, (long) (records * scale)), recordBytes, exchanges);
    }

    /** Enough of the same work for the JVMs to compile it. */
    Load warmUp() {
        return new Load(routing, Math.min(tasks, WARM_UP_TASKS), Math.max(1, records / 4), recordBytes, exchanges);
    }

    /** More data for the same tasks. */
    Load times(int factor) {
        return new Load(routing, tasks, records * factor, recordBytes, exchanges);
    }

    /** The consumer of a record that is not broadcast. It differs from one exchange to the next. */
    int consumerOf(long number, int exchange) {
        long hash = TableData.scramble(number + exchange * records);
        boolean isHotKey = routing == Routing.SKEWED && (hash & (1L << 31)) != 0;
        return isHotKey ? 0 : (int) (((hash >>> 32) * tasks) >>> 32);
    }

    /** What the consumers' sums add up to if each record arrives once where it should. */
    long expectedSum() {
        long sum = LongStream.range(0, records).map(TableData::scramble).sum();
        return routing == Routing.BROADCAST ? sum * tasks : sum;
    }
}
