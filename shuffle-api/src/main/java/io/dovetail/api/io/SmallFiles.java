package io.dovetail.api.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Objects;
import java.util.regex.Pattern;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/**
 * Reads the keys, secret, PEM and settings files. Each read follows links again, since Kubernetes replaces such a file
 * through a link. An error's message is meant to follow the file's name, as in "does not exist".
 */
public final class SmallFiles {
    private static final int MAX_BYTES = 1 << 20;

    /** A run of ASCII without the NULs that UTF-16 puts between such characters. */
    private static final Pattern ONE_BYTE_TEXT = Pattern.compile("[ -~]{24}|[ -~]{6}\\r?\\n\\z");

    private SmallFiles() {}

    static byte[] readBytes(Path file) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        } catch (NoSuchFileException e) {
            throw new IOException("does not exist", e);
        } catch (AccessDeniedException e) {
            throw new IOException("may not be read by the user " + System.getProperty("user.name"), e);
        } catch (IOException e) {
            String problem = Files.isDirectory(file)
                    ? "is a directory; name the file inside it, or check the source of the mount"
                    : "cannot be read: " + e.getMessage();
            throw new IOException(problem, e);
        }
        if (bytes.length > MAX_BYTES) {
            throw new IOException("is over the limit of 1 MB");
        }
        return bytes;
    }

    public static String readText(Path file) throws IOException {
        return decode(readBytes(file));
    }

    /**
     * Decodes UTF-8, or what a byte-order mark names. Bytes that do not decode become U+FFFD. A file in two encodings
     * is refused, since part of it would be lost, and inside a comment unnoticed.
     */
    static String decode(byte[] bytes) throws IOException {
        BOMInputStream in = BOMInputStream.builder()
                .setInputStream(new ByteArrayInputStream(bytes))
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get();
        String charset = Objects.requireNonNullElse(in.getBOMCharsetName(), "UTF-8");
        // Concatenated files have a further byte-order mark where each one starts.
        String text = new String(in.readAllBytes(), charset).replace("\uFEFF", "");
        if (!charset.equals("UTF-8")
                && ONE_BYTE_TEXT.matcher(new String(bytes, ISO_8859_1)).find()) {
            throw new IOException("starts as UTF-16, as from PowerShell's >, and has UTF-8 appended; write the whole"
                    + " file again as UTF-8");
        }
        if (text.indexOf('\0') >= 0) {
            throw new IOException("has NUL bytes from line " + PastedText.lineAt(text, text.indexOf('\0'))
                    + " on, so it is binary there, or UTF-16 as from PowerShell's >>; write the whole file again as"
                    + " UTF-8");
        }
        return text;
    }

    public static boolean isReadableByAll(Path file) {
        try {
            return Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ);
        } catch (IOException | UnsupportedOperationException unknown) {
            return false;
        }
    }
}
