package io.dovetail.it.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.testing.Launcher;
import io.dovetail.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;

/** Writes the files that users keep, and follows what a running worker says about them. */
final class SavedFiles {
    /** A file's name, its content, and what the message about it must say. */
    record Mistake(String file, byte[] content, String explanation) {
        Mistake(String file, String content, String explanation) {
            this(file, content.getBytes(UTF_8), explanation);
        }
    }

    private SavedFiles() {}

    static String base64(String text) {
        return Base64.getMimeEncoder().encodeToString(text.getBytes(UTF_8));
    }

    /** Replaces a file of the working directory in one step. Only its owner may read it. */
    static void save(Launcher launcher, String name, byte[] content) throws IOException {
        Path directory = launcher.workingDirectory();
        Files.move(Files.write(Files.createTempFile(directory, "", ""), content), directory.resolve(name), ATOMIC_MOVE);
    }

    static void save(Launcher launcher, String name, String content) throws IOException {
        save(launcher, name, content.getBytes(UTF_8));
    }

    /** Makes a named pipe. Opening it for reading hangs until it is opened for writing, and the other way round. */
    static Path makePipe(Path file) {
        Programs.run("mkfifo", file.toString());
        return file;
    }

    /** Saves the files together, since each reload takes a second, and awaits a warning about each. */
    static void assertWarned(Launcher launcher, Launcher.Run worker, List<Mistake> mistakes) throws IOException {
        int before = worker.output().length();
        for (Mistake mistake : mistakes) {
            save(launcher, mistake.file, mistake.content);
        }
        await().atMost(Duration.ofSeconds(20))
                .untilAsserted(() -> assertThat(mistakes)
                        .allSatisfy(mistake -> assertThat(
                                        worker.output().substring(before).lines())
                                .as(mistake.explanation)
                                .anyMatch(line -> line.contains("WARN") && line.contains(mistake.explanation))));
    }
}
