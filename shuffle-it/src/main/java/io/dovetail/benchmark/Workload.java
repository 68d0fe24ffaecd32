package io.dovetail.benchmark;

import io.dovetail.benchmark.Load.Routing;
import java.util.Arrays;
import java.util.Locale;
import picocli.CommandLine.TypeConversionException;

/** Everything that the command can measure. The sizes are those at scale 1. */
enum Workload {
    BULK(7, "16 x 16, 2 GB of 100-byte records", run -> Jobs.againstFlink(run, Jobs.BULK)),
    FAT(
            7,
            "16 x 16, 4 GB of 10 KB records",
            run -> Jobs.againstFlink(run, new Load(Routing.HASH, 16, 400_000, 10_000))),
    WIDE(1, "1,000 x 1,000, 200 MB", run -> Jobs.againstFlink(run, new Load(Routing.HASH, 1_000, 2_000_000, 100))),
    HUNDREDS(5, "200 x 200, 300 MB of 30-byte records", run -> Jobs.againstFlink(run, Jobs.HUNDREDS)),
    THIN(
            2,
            "16 x 16, 600 MB of 30-byte records",
            run -> Jobs.againstFlink(run, new Load(Routing.HASH, 16, 20_000_000, 30))),
    SKEWED(
            2,
            "16 x 16, 1 GB, half of it for one consumer",
            run -> Jobs.againstFlink(run, new Load(Routing.SKEWED, 16, 10_000_000, 100))),
    SMALL(41, "4 x 4, 4 MB", run -> Jobs.againstFlink(run, new Load(Routing.HASH, 4, 40_000, 100))),
    BROADCAST(
            2,
            "16 x 16, 100 MB that every consumer reads",
            run -> Jobs.againstFlink(run, new Load(Routing.BROADCAST, 16, 1_000_000, 100))),
    SINGLE(
            5,
            "1 x 1, 4 GB of 10 KB records, which leaves a core idle",
            run -> Jobs.againstFlink(run, new Load(Routing.HASH, 1, 400_000, 10_000))),
    HYBRID(5, "bulk with full hybrid exchanges on both shuffles", run -> Jobs.hybrid(run, Jobs.BULK, "AdaptiveBatch")),
    // On Flink 2, the adaptive batch scheduler starts no consumer before its producers have finished.
    OVERLAP(
            5,
            "1 x 1, 1.2 GB of 30-byte records on a full hybrid exchange, with both tasks running at once",
            run -> Jobs.hybrid(run, new Load(Routing.HASH, 1, 40_000_000, 30), "Default")),
    NOISE(7, "bulk with Flink's own shuffle on two identical clusters", Jobs::noise),
    SQL(7, "a skewed join of 8 million rows under two aggregations", Queries::skewedJoin),
    TPCH(1, "the 22 TPC-H queries in Flink SQL, on CSV files", Queries::tpch),
    SPARK_BULK(5, "Spark: 16 x 16, 2 GB of 100-byte records", SparkJobs::bulk),
    SPARK_WIDE(2, "Spark: 1,000 x 1,000, 200 MB", SparkJobs::wide),
    SPARK_TPCH(1, "Spark: the 22 TPC-H queries, on CSV files", SparkJobs::tpch),
    PREEMPTION(1, "four stages of 3 GB, while TaskManagers are killed and replaced", Preemption::measure),
    DISK(
            3,
            "bulk and hundreds with more data, while a process holds nearly all of the machine's memory",
            LargerThanMemory::measure),
    COPIES(2, "bulk with two replicas, against one", Jobs::copies),
    CODECS(1, "bulk with Zstandard and with no compression, against LZ4", Jobs::codecs),
    BACKUP(7, "bulk with a backup to an object store, against none; needs minio", WithObjectStore::backup),
    OVERFLOW(7, "bulk with five times the disk limit, against no limit; needs minio", WithObjectStore::overflow),
    GROWTH(1, "16 x 16, 4 GB against 400 MB", Jobs::growth),
    THROUGHPUT(7, "1 GB to and from one worker, against plain copies, and with TLS; no Flink", Throughput::measure),
    SLICES(1, "disk reads for 2,000 x 2,000 slices of 200 bytes; no Flink", Slices::measure),
    RECOVERY(3, "the master places 10,000 partitions, and recovers 2,000 x 2,000", Recovery::measure),
    RESTART(2, "a killed worker comes back with 100,000 partitions; no Flink", Restart::measure),
    VOLUME(1, "20 GB through a worker with 256 MB of heap and of direct memory; no Flink", Volume::measure),
    NEIGHBOUR(5, "a small exchange beside a large one on the same worker; no Flink", Neighbour::measure);

    private interface Method {
        void measure(Run run) throws Exception;
    }

    private final int rounds;
    private final String summary;

    @SuppressWarnings("ImmutableEnumChecker") // None of them has state.
    private final Method method;

    Workload(int rounds, String summary, Method method) {
        this.rounds = rounds;
        this.summary = summary;
        this.method = method;
    }

    static Workload named(String label) {
        return Arrays.stream(values())
                .filter(workload -> workload.label().equals(label))
                .findAny()
                .orElseThrow(() -> new TypeConversionException("there is no workload '" + label + "'"));
    }

    static String[] help() {
        return Arrays.stream(values())
                .map(workload -> "  %-12s%s".formatted(workload.label(), workload.summary))
                .toArray(String[]::new);
    }

    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    int rounds() {
        return rounds;
    }

    String summary() {
        return summary;
    }

    boolean needsMinio() {
        return this == BACKUP || this == OVERFLOW;
    }

    void measure(Run run) throws Exception {
        method.measure(run);
    }
}
