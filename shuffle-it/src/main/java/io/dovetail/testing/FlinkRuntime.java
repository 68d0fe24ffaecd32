package io.dovetail.testing;

import com.google.common.base.Splitter;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The jars of one Flink version. */
public final class FlinkRuntime {
    private static final Pattern RUNTIME_JAR = Pattern.compile("flink-(?:runtime|dist)-(\\d.*)\\.jar");

    private final List<Path> classPath;
    private final String version;

    private FlinkRuntime(List<Path> classPath, String version) {
        this.classPath = classPath;
        this.version = version;
    }

    /** Takes {@code flink-clients} with its dependencies and an SLF4J binding, or the jars of a distribution. */
    public static FlinkRuntime of(List<Path> classPath) {
        String version = classPath.stream()
                .map(jar -> RUNTIME_JAR.matcher(jar.toFile().getName()))
                .filter(Matcher::matches)
                .map(name -> name.group(1))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("No flink-runtime or flink-dist jar in " + classPath));
        return new FlinkRuntime(classPath.stream().map(Path::toAbsolutePath).toList(), version);
    }

    /** Reads a file in the form that {@code mvn dependency:build-classpath} writes. */
    public static FlinkRuntime fromClassPathFile(Path file) {
        try {
            return of(Splitter.on(File.pathSeparatorChar)
                    .splitToStream(Files.readString(file).strip())
                    .map(Path::of)
                    .toList());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read Flink's class path from " + file, e);
        }
    }

    /** Returns a version such as {@code 2.2.1}. */
    public String version() {
        return version;
    }

    List<Path> classPath() {
        return classPath;
    }

    Path pluginJarIn(Path dovetailHome) {
        return dovetailHome.resolve("flink/dovetail-flink-" + (version.startsWith("1.") ? "1.20" : "2") + ".jar");
    }
}
