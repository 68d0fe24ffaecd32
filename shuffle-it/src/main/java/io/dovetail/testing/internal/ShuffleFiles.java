package io.dovetail.testing.internal;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.dovetail.testing.WorkerProcess;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** What worker processes have on disk for their jobs' partitions. */
public final class ShuffleFiles {
    private ShuffleFiles() {}

    /** Returns the data, index and journal files. A job's journal goes some seconds after its last partition. */
    public static List<File> of(List<WorkerProcess> workers) {
        return workers.stream()
                .flatMap(worker -> children(worker.folder().resolve("epochs").toFile()))
                .flatMap(ShuffleFiles::children)
                .toList();
    }

    /** Returns the length of the data and index files. */
    public static long bytes(List<WorkerProcess> workers) {
        return of(workers).stream()
                .filter(file -> !file.getName().equals("journal"))
                .mapToLong(File::length)
                .sum();
    }

    /** Deletes the whole data directory of a dead worker, so that it restarts as a new one at the same address. */
    public static void wipe(WorkerProcess worker) {
        try {
            MoreFiles.deleteRecursively(worker.folder(), RecursiveDeleteOption.ALLOW_INSECURE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Stream<File> children(File folder) {
        File[] children = folder.listFiles();
        return children == null ? Stream.empty() : Arrays.stream(children);
    }
}
