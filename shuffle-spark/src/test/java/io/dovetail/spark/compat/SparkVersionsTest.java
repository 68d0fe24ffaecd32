package io.dovetail.spark.compat;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SparkVersionsTest {
    @ParameterizedTest
    @ValueSource(strings = {"3.5.0", "3.5.5-amzn-1", "4.0.1", "4.3.0", "4.9.0", "unknown"})
    void accepts(String version) {
        assertThatCode(() -> SparkVersions.check(version)).doesNotThrowAnyException();
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.4.8", "3.4.4", "5.0.0"})
    void refuses(String version) {
        assertThatThrownBy(() -> SparkVersions.check(version))
                .hasMessageContaining("runs on Spark 3.5 and 4.x, and this is Spark " + version);
    }
}
