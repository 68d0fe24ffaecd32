package io.dovetail.flink;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FlinkVersionsTest {
    @ParameterizedTest
    @CsvSource({
        "1.20.5, 2, dovetail-flink-1.20.jar",
        "2.0.2, 1.20, dovetail-flink-2.jar",
        "2.3-SNAPSHOT, 1.20, dovetail-flink-2.jar"
    })
    void theWrongJarNamesTheRightOne(String flink, String line, String rightJar) {
        assertThatThrownBy(() -> FlinkVersions.check(flink, line))
                .hasMessageContaining("Flink " + flink + " needs " + rightJar);
    }

    @Test
    void anOlderFlinkIsRefused() {
        assertThatThrownBy(() -> FlinkVersions.check("1.19.3", "1.20"))
                .hasMessageContaining("runs on Flink 1.20 and 2.x");
    }
}
