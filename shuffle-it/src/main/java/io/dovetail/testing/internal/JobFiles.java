package io.dovetail.testing.internal;

import io.dovetail.it.poll.Poll;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/** The files through which a job's tasks report to the test, and the test holds tasks. They outlive every process. */
record JobFiles(File folder) implements Serializable {
    private static final Duration LONGEST_HOLD = Duration.ofDays(1);

    /** What a task reports. Each report is an empty file: {@code EVENT.STAGE.SUBTASK.RANDOM}. */
    enum Event {
        STARTED,
        HELD,
        FINISHED
    }

    void report(Event event, Stage stage, int subtask) {
        write(event + "." + stage + "." + subtask + "." + UUID.randomUUID(), new byte[0]);
    }

    /** Returns the subtask of every such report. */
    List<Integer> reports(Event event, Stage stage) {
        String prefix = event + "." + stage + ".";
        return names(prefix).stream()
                .map(name -> Integer.valueOf(name.substring(prefix.length(), name.lastIndexOf('.'))))
                .toList();
    }

    void setHold(Stage stage, boolean on) {
        if (on) {
            write("hold." + stage, new byte[0]);
        } else if (!file("hold." + stage).toFile().delete()) {
            throw new IllegalStateException(stage + " is not held");
        }
    }

    /** Blocks a task for as long as its stage is held. */
    void passHold(Stage stage, int subtask) {
        Path hold = file("hold." + stage);
        if (Files.exists(hold)) {
            report(Event.HELD, stage, subtask);
            Poll.until(() -> !Files.exists(hold), LONGEST_HOLD, () -> "the release of " + stage);
        }
    }

    /** Posts a consumer's tally in place of that of any earlier attempt. */
    void post(int subtask, Tally tally) {
        write("tally." + subtask, tally.toBytes());
    }

    List<Tally> tallies() {
        return names("tally.").stream().map(name -> Tally.fromBytes(read(name))).toList();
    }

    private List<String> names(String prefix) {
        return Arrays.stream(Objects.requireNonNull(folder.list(), () -> folder + " is gone"))
                .filter(name -> name.startsWith(prefix))
                .toList();
    }

    private byte[] read(String name) {
        try {
            return Files.readAllBytes(file(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void write(String name, byte[] content) {
        try {
            Path draft = Files.write(file("draft." + UUID.randomUUID()), content);
            Files.move(draft, file(name), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Path file(String name) {
        return folder.toPath().resolve(name);
    }
}
