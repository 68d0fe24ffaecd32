package io.dovetail.worker.store;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Replaces a file so that a reader, or a restart after a crash, finds either the old or the new content. */
public final class AtomicFiles {
    public static final String TEMP_SUFFIX = ".new";

    private AtomicFiles() {}

    /** Only one thread at a time may write a given file. */
    public static void write(Path file, ByteBuffer content) throws IOException {
        Path temporary = file.resolveSibling(file.getFileName() + TEMP_SUFFIX);
        try {
            try (FileChannel out = PrivateFiles.open(temporary, CREATE, WRITE, TRUNCATE_EXISTING)) {
                while (content.hasRemaining()) {
                    out.write(content);
                }
                out.force(false);
            }
            Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE, StandardCopyOption.REPLACE_EXISTING);
        } finally {
            Files.deleteIfExists(temporary);
        }
    }
}
