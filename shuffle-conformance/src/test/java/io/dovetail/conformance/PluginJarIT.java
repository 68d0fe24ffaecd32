package io.dovetail.conformance;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built jar is what these tests run, and the other one refuses this version of Flink. */
class PluginJarIT {
    @Test
    void testsRunTheBuiltJarOnTheChosenFlink() throws Exception {
        assertThat(EnvironmentInformation.getVersion()).isEqualTo(Build.FLINK_VERSION);
        assertThat(Build.locationOf(Class.forName(Build.FACTORY))).isEqualTo(Build.PLUGIN_JAR);
    }

    @Test
    void noClassOfTheJarClashesWithFlinks() throws Exception {
        ClassLoader loader = getClass().getClassLoader();
        try (JarFile jar = new JarFile(Build.PLUGIN_JAR.toFile())) {
            assertThat(jar.stream().map(ZipEntry::getName).filter(name -> name.endsWith(".class")))
                    .isNotEmpty()
                    .filteredOn(name -> loader.resources(name).count() > 1)
                    .isEmpty();
        }
    }

    @Test
    void wrongJarFailsAtStartAndNamesTheRightOne(@TempDir Path folder) throws Exception {
        Path wrongJar =
                Build.PLUGIN_JAR.resolveSibling(Build.isFlink2() ? "dovetail-flink-1.20.jar" : "dovetail-flink-2.jar");
        List<String> classPath =
                new ArrayList<>(List.of(System.getProperty("java.class.path").split(File.pathSeparator)));
        assertThat(classPath.removeIf(entry -> Path.of(entry).normalize().equals(Build.PLUGIN_JAR)))
                .isTrue();
        classPath.add(wrongJar.toString());
        Path log = folder.resolve("log");

        Process flink = new ProcessBuilder(
                        Build.JAVA,
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        String.join(File.pathSeparator, classPath),
                        StartFlink.class.getName(),
                        Workers.shared().addresses())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertThat(flink.waitFor(90, SECONDS)).isTrue();
        } finally {
            flink.destroyForcibly();
        }

        assertThat(flink.exitValue()).isEqualTo(1);
        assertThat(Files.readString(log))
                .contains(Build.PLUGIN_JAR.getFileName().toString(), Build.FLINK_VERSION);
    }

    /** Starts a cluster, and exits with 1 if that fails. */
    static final class StartFlink {
        public static void main(String[] workers) {
            Configuration settings = Configuration.fromMap(Map.of(
                    "shuffle-service-factory.class",
                    Build.FACTORY,
                    "dovetail.workers",
                    workers[0],
                    "rest.bind-address",
                    "127.0.0.1",
                    "rest.bind-port",
                    "0"));
            try {
                new MiniCluster(new MiniClusterConfiguration.Builder()
                                .setConfiguration(settings)
                                .build())
                        .start();
                System.exit(0);
            } catch (Exception | LinkageError e) {
                // Messages only: a stack trace would name jars whatever the error says.
                for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                    System.out.println(cause);
                }
                System.exit(1);
            }
        }
    }
}
