package io.dovetail.worker.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Distinguishes a data directory from what is left at its path while it is renamed or unmounted. During that time a
 * missing file proves nothing, and a new file would be hidden by the returning directory or block its return.
 */
public final class DirectoryMarker {
    public static final String NAME = "dovetail.properties";

    private DirectoryMarker() {}

    /** Throws if the data directory is renamed or unmounted. */
    public static void require(Path dataDirectory) throws IOException {
        if (!Files.isRegularFile(dataDirectory.resolve(NAME))) {
            throw new IOException(
                    "the directory " + dataDirectory + " is unavailable: its " + NAME + " cannot be found");
        }
    }

    /** Creates private directories inside a data directory, but never the data directory itself. */
    public static void createInside(Path dataDirectory, Path inner) throws IOException {
        require(dataDirectory);
        Path level = dataDirectory;
        for (Path name : dataDirectory.relativize(inner)) {
            level = level.resolve(name);
            PrivateFiles.createDirectoryIfMissing(level);
        }
    }
}
