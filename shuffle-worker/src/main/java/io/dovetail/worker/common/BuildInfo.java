package io.dovetail.worker.common;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;

/** Reads the version that the build recorded in the worker's jar. */
public final class BuildInfo {
    private BuildInfo() {}

    public static String version() {
        Properties build = new Properties();
        try (InputStream in =
                BuildInfo.class.getResourceAsStream("/META-INF/maven/io.dovetail/shuffle-worker/pom.properties")) {
            if (in != null) {
                build.load(in);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return build.getProperty("version", "(not packaged)");
    }
}
