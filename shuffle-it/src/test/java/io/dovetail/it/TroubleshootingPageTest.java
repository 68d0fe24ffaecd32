package io.dovetail.it;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the messages that docs/troubleshooting.md quotes against the source. */
class TroubleshootingPageTest {
    private static final Path PROJECT = Path.of("..");
    private static final List<String> SOURCES = List.of(
            "shuffle-api/src/main/java",
            "shuffle-master-core/src/main/java",
            "shuffle-master/src/main/java",
            "shuffle-flink/src/main/java",
            "shuffle-spark/src/main/java",
            "shuffle-worker/src/main/java",
            "shuffle-dist/src/main/bin",
            "deploy/helm");
    private static final Pattern QUOTED = Pattern.compile("`([^`]+)`");

    @Test
    void everyQuotedMessageIsInTheSource() throws IOException {
        List<String> sources = sources();
        List<String> messages = Files.readAllLines(PROJECT.resolve("docs/troubleshooting.md")).stream()
                .filter(line -> line.startsWith("| `"))
                .flatMap(row ->
                        QUOTED.matcher(row.substring(0, row.indexOf(" | "))).results())
                .map(quoted -> quoted.group(1))
                .toList();

        assertThat(messages)
                .isNotEmpty()
                .filteredOn(message -> sources.stream().noneMatch(source -> says(source, message)))
                .isEmpty();
    }

    private static boolean says(String source, String message) {
        return Stream.of(message.split("…")).map(String::strip).allMatch(source::contains);
    }

    /** Returns each file's text, with the pieces of a string that spans lines joined. */
    private static List<String> sources() throws IOException {
        List<String> texts = new ArrayList<>();
        for (String directory : SOURCES) {
            try (Stream<Path> paths = Files.walk(PROJECT.resolve(directory))) {
                for (Path file : paths.filter(Files::isRegularFile).toList()) {
                    texts.add(Files.readString(file).replaceAll("\"\\s*\\+\\s*\"", ""));
                }
            }
        }
        return texts;
    }
}
