package io.dovetail.worker.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Tells a worker's folder from what is left in its place while it is renamed or unmounted. A file that is missing
 * there proves nothing, and one that is written there is hidden by the folder's return or stands in its way.
 */
public final class DirectoryMarker {
    public static final String NAME = "dovetail.properties";

    private DirectoryMarker() {}

    /** Throws if the folder is away. */
    public static void require(Path dataDirectory) throws IOException {
        if (!Files.isRegularFile(dataDirectory.resolve(NAME))) {
            throw new IOException("the folder " + dataDirectory + " is away: its " + NAME + " cannot be found");
        }
    }

    /** Creates private folders inside a worker's folder, and never that folder itself. */
    public static void createInside(Path dataDirectory, Path inner) throws IOException {
        require(dataDirectory);
        Path level = dataDirectory;
        for (Path name : dataDirectory.relativize(inner)) {
            level = level.resolve(name);
            PrivateFiles.createDirectoryIfMissing(level);
        }
    }
}
