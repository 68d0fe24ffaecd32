package io.dovetail.spark.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.api.BadSettingException;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.block.Codec;
import io.dovetail.master.core.config.JobOptions;
import java.time.Duration;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SparkOptionsTest {
    private final SparkConf conf = new SparkConf(false).set("spark.dovetail.workers", "host1, host2:7000");

    @Test
    void readsEachSettingUnderSparksPrefixAndLeavesOthersAlone() {
        conf.set("spark.dovetail.replicas", " 2 ")
                .set("spark.dovetail.backup", "TRUE")
                .set("dovetail.replicas", "3")
                .set("spark.executor.cores", "4");

        SparkOptions options = new SparkOptions(conf);

        assertThat(options.workers())
                .containsExactly(new WorkerAddress("host1", 7470), new WorkerAddress("host2", 7000));
        assertThat(options.job())
                .isEqualTo(new JobOptions(
                        true, false, 2, true, Codec.LZ4, Duration.ofMinutes(10), Duration.ofSeconds(30)));
        assertThat(options.toMap()).containsEntry("spark.dovetail.replicas", "2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"2min", "2m", "120s", "120 S", "120000ms"})
    void takesDurationsAsSparkOrTheDocsWriteThem(String text) {
        assertThat(new SparkOptions(conf.set("spark.dovetail.worker-wait", text))
                        .job()
                        .workerWait())
                .hasMinutes(2);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "spark.dovetail.lease | 600 | spark.dovetail.lease has the bad value '600': it has no unit",
                "spark.dovetail.lease | 1.5h | it is not a whole number of ms, s, min, h or d",
                "spark.dovetail.replicas | 9 | spark.dovetail.replicas has the bad value '9'",
                "spark.dovetail.workerWait | 1s | spark.dovetail.workerWait is unknown. Did you mean spark.dovetail.worker-wait?",
                "spark.Dovetail.replicas | 2 | Did you mean spark.dovetail.replicas?",
                "spark.dovetial.replicas | 2 | Did you mean spark.dovetail.replicas?",
                "spark.dovetail.tenant | etl | spark.dovetail.tenant goes with spark.dovetail.secret or spark.dovetail.secret-file",
                "spark.dovetail.tls.ca | /no/such.pem | spark.dovetail.tls.ca"
            })
    void namesABadSettingAsTheUserWroteIt(String key, String value, String message) {
        assertThatThrownBy(() -> {
                    SparkOptions options = new SparkOptions(conf.set(key, value));
                    options.credentials();
                    options.openTls();
                })
                .isInstanceOf(BadSettingException.class)
                .hasMessageContaining(message);
    }

    @Test
    void asksForTheWorkers() {
        assertThatThrownBy(() -> new SparkOptions(new SparkConf(false)))
                .hasMessageContaining("as in 'spark.dovetail.workers=host1:7470,host2'");
    }

    @Test
    void compressesAsSparkWouldUnlessTold() {
        assertThat(new SparkOptions(conf.set("spark.io.compression.codec", "ZSTD"))
                        .job()
                        .codec())
                .isEqualTo(Codec.ZSTD);
        assertThat(new SparkOptions(conf.set("spark.shuffle.compress", "false"))
                        .job()
                        .codec())
                .isEqualTo(Codec.NONE);
        assertThat(new SparkOptions(conf.set("spark.dovetail.compression", "lz4"))
                        .job()
                        .codec())
                .isEqualTo(Codec.LZ4);
    }

    @Test
    void aZoneMayComeFromEachProcess() {
        assertThat(new SparkOptions(conf.set("spark.dovetail.zone", "${system:file.encoding}")).zone())
                .isEqualTo(System.getProperty("file.encoding"));
        assertThat(new SparkOptions(conf.set("spark.dovetail.zone", "${env:NO_SUCH_VARIABLE}")).zone())
                .isEmpty();
    }
}
