package io.dovetail.api.io;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A small file that is read more than once. A pipe, such as {@code /dev/stdin} or a shell's {@code <(...)}, gives its
 * content only to the first read, so that content is kept. Thread-safe.
 */
public final class RereadableFile {
    private final Path path;
    private final boolean isPipe;
    private byte @Nullable [] fromPipe;

    public RereadableFile(Path path) {
        this.path = path;
        this.isPipe = Files.exists(path) && !Files.isRegularFile(path);
    }

    public boolean isPipe() {
        return isPipe;
    }

    /** Throws as {@link SmallFiles} does. */
    public synchronized byte[] read() throws IOException {
        if (!isPipe) {
            return SmallFiles.readBytes(path);
        }
        if (fromPipe == null) {
            fromPipe = SmallFiles.readBytes(path);
        }
        return fromPipe.clone();
    }

    @Override
    public String toString() {
        return path.toString();
    }
}
