package io.dovetail.api.io;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;

/** Reads files that hold secrets. Links are followed anew each time, which is how Kubernetes replaces such a file. */
public final class SmallFiles {
    private static final int MAX_BYTES = 1 << 20;

    private SmallFiles() {}

    /** The message of a failure is a short phrase without the path. */
    public static String read(Path file) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        } catch (NoSuchFileException e) {
            throw new IOException("it does not exist", e);
        } catch (AccessDeniedException e) {
            throw new IOException("this user may not read it", e);
        }
        if (bytes.length > MAX_BYTES) {
            throw new IOException("it is over the limit of 1 MB");
        }
        // Windows PowerShell writes UTF-16, and files that were joined have a byte-order mark within.
        boolean isUtf16 = bytes.length >= 2 && (bytes[0] & 0xfe) == 0xfe && (bytes[1] & 0xfe) == 0xfe;
        return new String(bytes, isUtf16 ? UTF_16 : UTF_8).replace("\uFEFF", "");
    }

    public static boolean isReadableByAll(Path file) {
        try {
            return Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ);
        } catch (IOException | UnsupportedOperationException unknown) {
            return false;
        }
    }
}
