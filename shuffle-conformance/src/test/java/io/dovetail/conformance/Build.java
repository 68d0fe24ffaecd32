package io.dovetail.conformance;

import java.nio.file.Path;
import java.util.Objects;

/** What Maven built and chose for this run. */
final class Build {
    static final String FLINK_VERSION = property("tested.flink");
    static final Path DISTRIBUTION = Path.of(property("tested.dist")).normalize();
    static final Path PLUGIN_JAR = DISTRIBUTION.resolve("flink").resolve(property("tested.jar"));
    static final Path OUTPUT = Path.of(property("tested.output"));
    static final String FACTORY = "io.dovetail.flink.DovetailShuffleServiceFactory";
    static final String JAVA = Path.of(property("java.home"), "bin", "java").toString();

    private Build() {}

    static boolean isFlink2() {
        return !FLINK_VERSION.startsWith("1.");
    }

    static Path locationOf(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI())
                .normalize();
    }

    private static String property(String name) {
        return Objects.requireNonNull(System.getProperty(name), name + " is not set; run these tests through Maven");
    }
}
