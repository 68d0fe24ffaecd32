package io.dovetail.worker;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs a test's main class in a JVM of its own, for settings that a JVM reads only once. */
final class ChildJvm {
    private ChildJvm() {}

    /** Fails with the JVM's output unless it exits with 0. */
    static void run(Path directory, List<String> flags, Class<?> main, String... arguments) throws Exception {
        Path log = directory.resolve("child.log");
        List<String> words = new ArrayList<>();
        words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        words.addAll(flags);
        words.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path"), main.getName()));
        words.addAll(List.of(arguments));
        Process child = new ProcessBuilder(words)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(child.waitFor(TestClient.TIMEOUT_SECONDS, SECONDS))
                    .as("the JVM has ended")
                    .isTrue();
            assertThat(child.exitValue()).as(Files.readString(log)).isZero();
        } finally {
            child.destroyForcibly();
        }
    }
}
