package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Flink's suites pass on Flink's own shuffle too, so they count only if the workers received bytes. */
class FlinkSuitesConformance {
    @Test
    void everyListedSuiteRanAndUsedTheWorkers() throws Exception {
        List<String> listed = Files.readAllLines(Path.of(System.getProperty("tested.suite.list"))).stream()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .map(line -> line.replace(".java", "").replace('/', '.'))
                .toList();
        List<String> usedWorkers = Files.readAllLines(FlinkSuitesListener.NOTES).stream()
                .map(line -> line.split("\t"))
                .filter(fields -> Integer.parseInt(fields[2]) > 0)
                .map(fields -> fields[0])
                .toList();

        assertThat(usedWorkers).isNotEmpty().containsAll(listed);
    }
}
