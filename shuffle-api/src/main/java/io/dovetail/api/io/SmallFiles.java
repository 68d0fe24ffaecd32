package io.dovetail.api.io;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Objects;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/**
 * Reads the keys, secret, PEM and settings files. Each read follows links again, since Kubernetes replaces such a file
 * through a link. An error's message is meant to follow the file's name, as in "does not exist".
 */
public final class SmallFiles {
    private static final int MAX_BYTES = 1 << 20;

    private SmallFiles() {}

    public static byte[] readBytes(Path file) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        } catch (NoSuchFileException e) {
            throw new IOException("does not exist", e);
        } catch (AccessDeniedException e) {
            throw new IOException("may not be read by the user " + System.getProperty("user.name"), e);
        } catch (IOException e) {
            throw new IOException("cannot be read: " + e.getMessage(), e);
        }
        if (bytes.length > MAX_BYTES) {
            throw new IOException("is over the limit of 1 MB");
        }
        return bytes;
    }

    /** Decodes UTF-8, or what a byte-order mark names. Bytes that do not decode become U+FFFD. */
    public static String readText(Path file) throws IOException {
        BOMInputStream in = BOMInputStream.builder()
                .setInputStream(new ByteArrayInputStream(readBytes(file)))
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        // Concatenated files have a further byte-order mark where each one starts.
        return new String(in.readAllBytes(), Objects.requireNonNullElse(in.getBOMCharsetName(), "UTF-8"))
                .replace("\uFEFF", "");
    }

    public static boolean isReadableByAll(Path file) {
        try {
            return Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ);
        } catch (IOException | UnsupportedOperationException unknown) {
            return false;
        }
    }
}
