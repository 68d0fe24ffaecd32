package io.dovetail.api.tls;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.CharMatcher;
import io.dovetail.api.Failures;
import io.dovetail.api.io.ReloadingFile;
import io.dovetail.api.io.SmallFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A file of certificates or keys, and the setting that named it. No error quotes its content. */
public record PemFile(String setting, Path path) {
    private static final Logger LOG = LoggerFactory.getLogger(PemFile.class);
    private static final Pattern BEGIN = Pattern.compile("-----BEGIN ([A-Z0-9 ]{1,40})-----");
    private static final String BEGIN_IN_BASE64 = "LS0tLS1CRUdJTi";
    private static final char DER_SEQUENCE = 0x30;

    /** The text between a BEGIN line and its END line. */
    public record Section(String label, String body) {
        @Override
        public String toString() {
            return label;
        }
    }

    /** Throws {@link IllegalArgumentException} if the text is not a path. */
    public static Path pathOf(String text) {
        checkArgument(!text.isEmpty(), "it is empty");
        return Path.of(checkIsPath(text));
    }

    /** Rejects a file's content given in place of its path, since later errors would quote it. */
    public static String checkIsPath(String text) {
        checkArgument(!text.contains("-----BEGIN"), "it takes the path of a PEM file, not the content");
        return text;
    }

    /** Returns the content with one character for each byte. */
    public String read() throws IOException {
        try {
            return new String(SmallFiles.readBytes(path), ISO_8859_1);
        } catch (IOException e) {
            throw error(String.valueOf(e.getMessage()));
        }
    }

    /** Parses the files now, and again after each change while the result is watched. */
    public static <T> ReloadingFile<T> reloading(List<PemFile> files, ReloadingFile.Parser<T> parser)
            throws IOException {
        return new ReloadingFile<>(
                () -> readAll(files),
                (contents, previous) -> {
                    T value = parser.parse(contents, previous);
                    if (previous != null) {
                        LOG.info("Reloaded {} for new connections.", files);
                    }
                    return value;
                },
                problem -> LOG.warn("TLS keeps the files that it had loaded, since {}.", Failures.describe(problem)));
    }

    private static List<String> readAll(List<PemFile> files) throws IOException {
        List<String> contents = new ArrayList<>();
        for (PemFile file : files) {
            contents.add(file.read());
        }
        return contents;
    }

    /** Skips the text outside the sections, as OpenSSL does. */
    public List<Section> sections(String content) throws IOException {
        // PEM is ASCII, so without its NULs a concatenated file reads the same in any mix of UTF-8 and UTF-16.
        String text = content.replace("\0", "");
        List<Section> sections = new ArrayList<>();
        Matcher begin = BEGIN.matcher(text);
        for (int end = 0; begin.find(end); ) {
            end = text.indexOf("-----END " + begin.group(1) + "-----", begin.end());
            if (end < 0) {
                throw error("is cut short: its " + begin.group(1) + " has no END line");
            }
            sections.add(new Section(begin.group(1), text.substring(begin.end(), end)));
        }
        if (sections.isEmpty() && text.strip().startsWith(BEGIN_IN_BASE64)) {
            throw error("is encoded once more, as in a Secret's YAML; decode it with: base64 -d FILE > NEW.pem");
        }
        return sections;
    }

    public byte[] decode(Section section) throws IOException {
        try {
            return Base64.getDecoder().decode(CharMatcher.whitespace().removeFrom(section.body()));
        } catch (IllegalArgumentException e) {
            throw error("has a damaged " + section.label());
        }
    }

    /** Returns at least one certificate, in the file's order. */
    public List<X509Certificate> certificates(String content) throws IOException {
        List<Section> sections = sections(content);
        List<X509Certificate> certificates = new ArrayList<>();
        for (Section section : sections) {
            if (section.label().equals("CERTIFICATE")) {
                certificates.add(parse(decode(section)));
            }
        }
        if (sections.isEmpty() && isBinary(content)) {
            throw error("is not PEM; convert DER with: openssl x509 -inform der -in FILE -out NEW.pem"
                    + ", or PKCS#12 with: openssl pkcs12 -nokeys -in FILE -out NEW.pem");
        }
        if (certificates.isEmpty()) {
            throw lacks("BEGIN CERTIFICATE", sections);
        }
        return certificates;
    }

    private X509Certificate parse(byte[] der) throws IOException {
        try {
            CertificateFactory factory = CertificateFactory.getInstance("X.509");
            return (X509Certificate) factory.generateCertificate(new ByteArrayInputStream(der));
        } catch (CertificateException e) {
            throw error("has a damaged CERTIFICATE");
        }
    }

    public static boolean isBinary(String content) {
        return !content.isEmpty() && content.charAt(0) == DER_SEQUENCE;
    }

    public IOException lacks(String line, List<Section> found) {
        return error("has no line with '" + line + "'"
                + (found.isEmpty() ? "" : "; it starts with a " + found.get(0).label()));
    }

    public IOException error(String problem) {
        return new IOException(this + " " + problem);
    }

    @Override
    public String toString() {
        return setting + " (" + path + ")";
    }
}
