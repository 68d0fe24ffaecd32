package io.dovetail.it.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

class SqlShuffleIT extends SharedWorkers {
    private static final String SKEWED_JOIN = """
            SELECT id % 7, COUNT(*), SUM(id + w) FROM (SELECT id, IF(id % 2 = 0, 0, id % 5000) k FROM range(0, 100000, 1, 8))
            JOIN (SELECT id k, 3 * id w FROM range(0, 5000, 1, 2)) USING (k) GROUP BY id % 7""";

    private SparkSession session(SparkConf conf) {
        start(conf.set("spark.sql.shuffle.partitions", "20").set("spark.sql.autoBroadcastJoinThreshold", "-1"));
        return closeAfterTest(SparkSession.builder().getOrCreate());
    }

    private static List<String> expectedJoin() {
        return LongStream.range(0, 7)
                .mapToObj(group -> {
                    long[] ids = LongStream.iterate(group, id -> id < 100_000, id -> id + 7)
                            .toArray();
                    return "[" + group + "," + ids.length + ","
                            + LongStream.of(ids)
                                    .map(id -> id + 3 * (id % 2 == 0 ? 0 : id % 5000))
                                    .sum() + "]";
                })
                .toList();
    }

    private static String planAfterCheckingTheJoin(SparkSession spark) {
        Dataset<Row> join = spark.sql(SKEWED_JOIN);
        assertThat(join.collectAsList().stream().map(Row::toString).sorted()).isEqualTo(expectedJoin());
        return join.queryExecution().executedPlan().toString();
    }

    @Test
    void adaptiveExecutionSplitsCoalescesAndReadsLocally() {
        SparkSession spark = session(conf().set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "50k")
                .set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "50k"));
        long before = workers.bytesWritten();

        assertThat(planAfterCheckingTheJoin(spark)).contains("AQEShuffleRead coalesced and skewed");

        spark.conf().set("spark.sql.adaptive.autoBroadcastJoinThreshold", "1m");
        assertThat(planAfterCheckingTheJoin(spark)).contains("AQEShuffleRead local");
        assertThat(workers.bytesWritten()).isGreaterThan(before);
    }

    @Test
    void mapSizesAreCloseToSparksOwnAndRowChecksumsEqualThem() throws IOException {
        List<MapStatus> ours = statusesOfAQuery(true);
        List<MapStatus> sparks = statusesOfAQuery(false);

        for (int map = 0; map < 3; map++) {
            for (int reducer = 0; reducer < 20; reducer++) {
                long size = sparks.get(map).getSizeForBlock(reducer);
                assertThat(ours.get(map).getSizeForBlock(reducer)).isBetween(size * 3 / 4, size * 5 / 4);
            }
        }
        assertThat(IntStream.range(0, 20)
                        .mapToLong(ours.get(0)::getSizeForBlock)
                        .boxed())
                .contains(0L)
                .anyMatch(size -> size > 10_000);
        if (hasRowChecksums()) {
            assertThat(Lists.transform(ours, MapStatus::checksumValue))
                    .doesNotContain(0L)
                    .doesNotHaveDuplicates()
                    .isEqualTo(Lists.transform(sparks, MapStatus::checksumValue));
        }
    }

    private static boolean hasRowChecksums() {
        return org.apache.spark.package$.MODULE$.SPARK_VERSION().compareTo("4.1") > 0;
    }

    private List<MapStatus> statusesOfAQuery(boolean onWorkers) throws IOException {
        try (SparkSession spark = session(conf().set("spark.dovetail.enabled", "" + onWorkers)
                .set("spark.sql.shuffle.orderIndependentChecksum.enabled", "true"))) {
            RDD<Row> rows = spark.sql(
                            "SELECT /*+ REPARTITION(20, k) */ id % 9 k, md5(string(id)) FROM range(0, 60000, 1, 3)")
                    .rdd();
            assertThat(rows.count()).isEqualTo(60_000);
            return statusesOf(JavaSparkContext.fromSparkContext(spark.sparkContext()), 0);
        }
    }

    @Test
    void aQueryWhoseShufflesSparkRemovesAtItsEndCanRunAgain() {
        assumeTrue(hasRowChecksums(), "The setting came with Spark 4.1");
        SparkSession spark = session(conf().set("spark.sql.classic.shuffleDependency.fileCleanup.enabled", "true"));
        // Spark does not apply the setting to the result of sql() itself.
        Dataset<Row> join = spark.sql(SKEWED_JOIN).select("*");

        for (int run = 0; run < 2; run++) {
            assertThat(join.collectAsList().stream().map(Row::toString).sorted())
                    .isEqualTo(expectedJoin());
            workers.awaitEmpty();
        }
    }
}
