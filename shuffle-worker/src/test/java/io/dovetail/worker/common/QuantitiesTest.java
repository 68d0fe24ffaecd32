package io.dovetail.worker.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QuantitiesTest {
    @ParameterizedTest
    @ValueSource(strings = {"10 GB", "10g", "10Gi", " 10 gibibytes ", "10240M", "10737418240", "10_737_418_240 b"})
    void readsSizes(String text) {
        assertThat(Quantities.bytes(text)).isEqualTo(10L << 30);
    }

    @ParameterizedTest
    @ValueSource(strings = {"5400", "90 min", "90m", "1.5h", "1h30m", "1 hour 30 minutes", "PT1H30M", "5400000ms"})
    void readsTimes(String text) {
        assertThat(Quantities.duration(text)).isEqualTo(Duration.ofMinutes(90));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "-1",
                "1.5",
                "3.600",
                "1.500m",
                "1,5m",
                "1 000",
                "1 000 m",
                "1m 30",
                "5e7",
                "9999999999999999999",
                "-PT1H"
            })
    void refusesWhatIsAmbiguousOrOutOfRange(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> Quantities.bytes(text));
        assertThatIllegalArgumentException().isThrownBy(() -> Quantities.duration(text));
    }
}
