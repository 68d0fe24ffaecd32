package io.dovetail.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.master.FlinkOptions;
import io.dovetail.master.core.config.DovetailOptions;
import io.dovetail.worker.config.Setting;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.config.WorkerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds docs/configuration.md against the code. */
class ConfigurationPageTest {
    private static final String NONE = "none";

    @Test
    void listsEveryFlinkSettingWithItsDefault() throws IOException {
        List<List<String>> rows = table("Setting");
        assertThat(rows).map(row -> row.get(0)).containsExactlyInAnyOrderElementsOf(DovetailOptions.KEYS);

        Map<String, String> required = Map.of(DovetailOptions.WORKERS, "host");
        Map<String, String> spelledOut = new HashMap<>(required);
        rows.stream().filter(row -> !row.get(1).equals(NONE)).forEach(row -> spelledOut.put(row.get(0), row.get(1)));
        assertThat(FlinkOptions.options(Configuration.fromMap(spelledOut)))
                .isEqualTo(FlinkOptions.options(Configuration.fromMap(required)));
    }

    @Test
    void listsEveryWorkerSettingAsItsHelpDoes() throws IOException {
        assertThat(table("Key"))
                .containsExactlyElementsOf(Setting.ALL.stream()
                        .map(setting -> List.of(
                                setting.key(),
                                setting.variable(),
                                setting.valueText().isEmpty() ? NONE : setting.valueText(),
                                setting.option().description()[0]))
                        .toList());
    }

    @Test
    void theWorkersDefaultsAreThoseInEffect() {
        Map<String, String> spelledOut = new HashMap<>(Map.of("DOVETAIL_DIR", "/data"));
        for (Setting setting : Setting.ALL) {
            if (!setting.valueText().isEmpty()) {
                spelledOut.put(setting.variable(), setting.valueText());
            }
        }
        assertThat(WorkerSettings.resolve(Map.of(), spelledOut, null, warning -> {})
                        .config())
                .usingRecursiveComparison()
                .isEqualTo(new WorkerConfig().with(c -> c.dirs = List.of(Path.of("/data"))));
    }

    @Test
    void theExampleFileIsValid(@TempDir Path directory) throws IOException {
        String example = page().split("## Workers")[1].split("```(yaml)?")[1];
        Path file = Files.writeString(directory.resolve("worker.yaml"), example);
        assertThat(WorkerSettings.resolve(Map.of(), Map.of(), file.toString(), warning -> {})
                        .config()
                        .dirs)
                .hasSize(2);
    }

    /** Returns the cells of the table with this first heading, without their code marks. */
    private static List<List<String>> table(String heading) throws IOException {
        return page().lines()
                .dropWhile(line -> !line.startsWith("| " + heading + " |"))
                .skip(2)
                .takeWhile(line -> line.startsWith("|"))
                .map(line -> List.of(line.substring(2).replace("`", "").split(" \\| ?")))
                .toList();
    }

    private static String page() throws IOException {
        return Files.readString(Path.of("../docs/configuration.md"));
    }
}
