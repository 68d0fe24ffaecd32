package io.dovetail.master;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.api.Engine;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.block.Codec;
import io.dovetail.master.core.config.ClientCredentials;
import io.dovetail.master.core.config.DovetailOptions;
import io.dovetail.master.core.config.JobOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FlinkOptionsTest {
    private static DovetailOptions parse(String... keysAndValues) {
        Configuration configuration = new Configuration();
        for (int i = 0; i < keysAndValues.length; i += 2) {
            configuration.setString(keysAndValues[i], keysAndValues[i + 1]);
        }
        return FlinkOptions.options(configuration);
    }

    @Test
    void onlyTheWorkersSettingIsRequired() {
        assertThat(parse("dovetail.workers", "a", "parallelism.default", "4"))
                .isEqualTo(new DovetailOptions(
                        List.of(new WorkerAddress("a", 7470)),
                        new JobOptions(
                                true, false, 1, false, Codec.LZ4, Duration.ofMinutes(10), Duration.ofSeconds(30)),
                        Optional.empty(),
                        ""));
    }

    @Test
    void aZoneThatWasNotFilledInIsRefused() {
        assertThat(parse("dovetail.workers", "a", "dovetail.zone", " eu-west-1a")
                        .zone())
                .isEqualTo("eu-west-1a");
        assertThatThrownBy(() -> parse("dovetail.workers", "a", "dovetail.zone", "${ZONE}"))
                .hasMessageContainingAll("dovetail.zone", "${ZONE}", "up to 253 letters");
    }

    /** The digest is the start of the name's SHA-256. It must not change, or one node would be two zones. */
    @Test
    void aLongZoneIsShortenedAsOnAWorker() {
        assertThat(parse("dovetail.workers", "a", "dovetail.zone", "n".repeat(253))
                        .zone())
                .isEqualTo("n".repeat(46) + "-1f2036e55e5cabdd");
        assertThat(parse("dovetail.workers", "a", "dovetail.zone", "n".repeat(63))
                        .zone())
                .isEqualTo("n".repeat(63));
    }

    @Test
    void flinksEncryptedShuffleIsNotReplacedByAPlainOne() {
        String ssl = "security.ssl.internal.enabled";

        assertThatThrownBy(() -> parse("dovetail.workers", "a", ssl, "true"))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContainingAll(ssl, "dovetail.tls.ca", "taskmanager.data.ssl.enabled");
        assertThat(parse("dovetail.workers", "a", ssl, "true", "dovetail.tls.ca", "ca.pem")
                        .tlsCa())
                .isPresent();
        assertThat(parse("dovetail.workers", "a", ssl, "true", "taskmanager.data.ssl.enabled", "false")
                        .tlsCa())
                .isEmpty();
    }

    @Test
    void aCaFileThatCannotBeUsedIsRefusedAtTheStart() {
        assertThatThrownBy(() -> parse("dovetail.workers", "a", "dovetail.tls.ca", ""))
                .hasMessageContainingAll("dovetail.tls.ca", "it is empty");
        assertThatThrownBy(() -> parse("dovetail.workers", "a", "dovetail.tls.ca", "absent.pem")
                        .openTls(Engine.FLINK))
                .hasMessage("The setting dovetail.tls.ca (absent.pem) does not exist");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "dovetail.workers: a:1,[::1]:2",
                "dovetail.workers: \"A:1; [::1]:2\"  # the pool",
                "dovetail.workers: ['a:1', '[::1]:2']",
                "dovetail:\r\n  workers:\r\n    - a:1\r\n    - '[::1]:2'\r\n",
                "dovetail.workers: >\n  a:1\n  [::1]:2\n"
            })
    void workersAreReadFromFlinksYamlInEveryUsualForm(String yaml, @TempDir Path directory) throws IOException {
        Files.writeString(directory.resolve("config.yaml"), yaml);

        assertThat(FlinkOptions.options(GlobalConfiguration.loadConfiguration(directory.toString()))
                        .workers())
                .containsExactly(new WorkerAddress("a", 1), new WorkerAddress("::1", 2));
    }

    @Test
    void missingWorkersAreReportedWithTheForm() {
        assertThatThrownBy(FlinkOptionsTest::parse)
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContainingAll("dovetail.workers is missing", "host:port");
    }

    @ParameterizedTest
    @CsvSource({
        "dovetail.worker, dovetail.workers",
        "Dovetail.Workers, dovetail.workers",
        "dovetial.replicas, dovetail.replicas",
        "dovetail.replication, dovetail.replicas",
        "dovetail.worker_wait, dovetail.worker-wait"
    })
    void aMisspeltKeyIsReportedWithTheNearest(String typed, String meant) {
        assertThatThrownBy(() -> parse(typed, "2"))
                .hasMessageContainingAll(typed + " is unknown", "Did you mean " + meant);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            dovetail.workers     | a:b      | host:port
            dovetail.replicas    | two      | a whole number from 1 to 8
            dovetail.replicas    | 0        | a whole number from 1 to 8
            dovetail.compression | snappy   | lz4
            dovetail.lease       | 600      | a number and a unit
            dovetail.lease       | 30 d     | a number and a unit
            dovetail.worker-wait | soon%s   | a number and a unit
            """)
    void aBadValueIsReportedWithKeyValueAndForm(String key, String value, String form) {
        assertThatThrownBy(() -> parse("dovetail.workers", "a", key, value))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContainingAll(key, "'" + value + "'", form);
    }

    @Test
    void flinkHidesTheSecretInItsLogs() {
        assertThat(GlobalConfiguration.isSensitive(ClientCredentials.SECRET)).isTrue();
    }

    @Test
    void aBadSecretThrowsFlinksConfigurationException() {
        assertThatThrownBy(() -> FlinkOptions.credentials(Configuration.fromMap(
                        Map.of(ClientCredentials.TENANT, "etl", ClientCredentials.SECRET, "hush"))))
                .isInstanceOf(IllegalConfigurationException.class)
                .hasMessageContaining("dovetail.secret has a bad value")
                .hasNoCause();
    }
}
