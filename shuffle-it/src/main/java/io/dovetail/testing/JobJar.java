package io.dovetail.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Packs the directory or jar that a main class comes from, and the harness, into a jar for {@code flink run}. */
final class JobJar {
    private JobJar() {}

    static Path write(Class<?> main, Path jar) {
        Set<String> written = new HashSet<>();
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
            for (Path source : List.of(sourceOf(main), sourceOf(JobJar.class))) {
                if (Files.isDirectory(source)) {
                    add(source, zip, written);
                } else {
                    try (FileSystem archive = FileSystems.newFileSystem(source)) {
                        add(archive.getPath("/"), zip, written);
                    }
                }
            }
            return jar;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot pack " + main.getName() + " into " + jar, e);
        }
    }

    private static void add(Path root, ZipOutputStream zip, Set<String> written) throws IOException {
        try (Stream<Path> paths = Files.walk(root)) {
            for (Path file : paths.filter(Files::isRegularFile).toList()) {
                String name = root.relativize(file).toString();
                if (written.add(name)) {
                    zip.putNextEntry(new ZipEntry(name));
                    Files.copy(file, zip);
                }
            }
        }
    }

    private static Path sourceOf(Class<?> type) throws IOException {
        try {
            return Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
        } catch (URISyntaxException e) {
            throw new IOException(e);
        }
    }
}
