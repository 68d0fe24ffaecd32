package io.dovetail.benchmark;

import com.google.common.base.Splitter;
import com.google.common.base.Verify;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Compares jobs whose data does not fit the page cache, and counts the reads that reach the disk. */
final class LargerThanMemory {
    private static final long PAGE_CACHE_BYTES = 512 << 20;

    /** What Linux counts for a whole device: completed requests, after it has joined adjacent ones, and their bytes. */
    private record Reads(long requests, long bytes) {
        static Reads of(Path statistics) throws IOException {
            List<String> fields = Splitter.on(' ').omitEmptyStrings().splitToList(Files.readString(statistics));
            return new Reads(Long.parseLong(fields.get(0)), 512 * Long.parseLong(fields.get(2)));
        }
    }

    private LargerThanMemory() {}

    static void measure(Run run) throws IOException {
        Path statistics = statisticsOf(run.scratch());
        Load bulk = Jobs.BULK.scaled(run.scale());
        Load hundreds = Jobs.HUNDREDS.scaled(run.scale());
        // The JVMs grow to their full size before the rest of the memory is taken.
        for (Contender contender :
                List.of(run.contenders().flink(), run.contenders().dovetail())) {
            contender.run(bulk);
            contender.run(hundreds);
        }
        try (Ballast ballast = new Ballast(PAGE_CACHE_BYTES)) {
            compare(run, "bulk", bulk.times(3), statistics);
            compare(run, "hundreds", hundreds.times(6), statistics);
            ballast.verifyAlive();
        }
    }

    private static void compare(Run run, String name, Load load, Path statistics) throws IOException {
        run.print("  %s, with %,d MB of records", name, load.records() * load.recordBytes() / 1_000_000);
        ListMultimap<String, Reads> reads = LinkedListMultimap.create();
        Jobs.Job job = contender -> {
            Reads before = Reads.of(statistics);
            Contender.Result result = contender.run(load);
            Reads after = Reads.of(statistics);
            reads.put(contender.name(), new Reads(after.requests - before.requests, after.bytes - before.bytes));
            return result;
        };
        Samples ratio = Jobs.alternate(
                        run, job, run.contenders().flink(), run.contenders().dovetail())
                .ratio();
        for (String contender : reads.keySet()) {
            run.print(
                    "  %-10s %,.0f disk reads of %,.0f MB in all",
                    contender,
                    Samples.of(reads.get(contender), Reads::requests).median(),
                    Samples.of(reads.get(contender), Reads::bytes).median() / 1e6);
        }
        run.ratios().put(name + ", disk", ratio);
    }

    private static Path statisticsOf(Path folder) throws IOException {
        // The layout of dev_t is that of glibc's major() and minor().
        long device = (Long) Files.getAttribute(folder, "unix:dev");
        long major = (device >> 8) & 0xfff;
        long minor = (device & 0xff) | ((device >> 12) & 0xfff00);
        Path statistics = Path.of("/sys/dev/block", major + ":" + minor, "stat");
        Verify.verify(
                Files.exists(statistics), "%s is not directly on a block device; give --dir a folder that is", folder);
        return statistics;
    }
}
