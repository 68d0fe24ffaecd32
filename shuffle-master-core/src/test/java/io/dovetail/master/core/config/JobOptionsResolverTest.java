package io.dovetail.master.core.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.api.BadSettingException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobOptionsResolverTest {
    private final JobOptionsResolver resolver = new JobOptionsResolver(
            Map.of(
                    "dovetail.workers",
                    "a,b",
                    "dovetail.replicas",
                    "3",
                    "dovetail.fallback",
                    "true",
                    "dovetail.secret",
                    "s"),
            text -> Duration.ofSeconds(Long.parseLong(text.split(" ")[0])
                    * (text.endsWith(" s") ? 1 : text.endsWith(" min") ? 60 : 3600)));

    @Test
    void aJobsValuesReplaceTheClustersOneByOne() {
        JobOptions options = resolver.resolve(Map.of(
                "dovetail.enabled",
                " FALSE ",
                "dovetail.compression",
                "Zstd",
                "dovetail.lease",
                "90 s",
                "dovetail.backup",
                "True",
                "parallelism.default",
                "4"));

        assertThat(options.toMap())
                .isEqualTo(Map.of(
                        "dovetail.enabled",
                        "false",
                        "dovetail.fallback",
                        "true",
                        "dovetail.replicas",
                        "3",
                        "dovetail.backup",
                        "true",
                        "dovetail.compression",
                        "zstd",
                        "dovetail.lease",
                        "90 s",
                        "dovetail.worker-wait",
                        "30 s"));
    }

    @ParameterizedTest
    @CsvSource({
        "dovetail.enabled, no, Expected true or false",
        "dovetail.fallback, '', Expected true or false",
        "dovetail.replicas, 9, from 1 to 8",
        "dovetail.replica, 2, Did you mean dovetail.replicas",
        "Dovetail.Replicas, 2, Did you mean dovetail.replicas",
        "dovetial.replicas, 2, Did you mean dovetail.replicas"
    })
    void aMistakeNamesTheKeyAndTheFix(String key, String value, String fix) {
        assertThatThrownBy(() -> resolver.resolve(Map.of(key, value)))
                .isInstanceOf(BadSettingException.class)
                .hasMessageContainingAll(key, fix);
    }

    @Test
    void theClustersKeysAreNeitherTakenNorCheckedAndOnlyDifferingOnesAreReported() {
        Map<String, String> job = Map.of(
                "dovetail.workers", " a,b", "dovetail.secret", "t", "dovetail.zone", "${ZONE}", "dovetail.tls.ca", "x");

        assertThat(resolver.resolve(job)).isEqualTo(resolver.resolve(Map.of()));
        assertThat(resolver.ignoredKeys(job)).containsExactly("dovetail.zone", "dovetail.secret", "dovetail.tls.ca");
    }
}
