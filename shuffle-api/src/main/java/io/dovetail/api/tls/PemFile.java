package io.dovetail.api.tls;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.dovetail.api.Failures;
import io.dovetail.api.io.PastedText;
import io.dovetail.api.io.ReloadingFile;
import io.dovetail.api.io.RereadableFile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A file of certificates or keys, and the setting that named it. No error quotes its content. Thread-safe. */
public final class PemFile {
    private static final Logger LOG = LoggerFactory.getLogger(PemFile.class);
    private static final Pattern BEGIN = Pattern.compile("-----BEGIN ([A-Z0-9 ]{1,40})-----");
    private static final Pattern COMMENT_SIGN = Pattern.compile("(?m)^\\h*#+\\h*\\z");
    private static final String BEGIN_IN_BASE64 = "LS0tLS1CRUdJTi";
    private static final char DER_SEQUENCE = 0x30;
    private static final String JAVA_KEY_STORE = "\u00FE\u00ED\u00FE\u00ED";

    /** The start of a certificate or of a key store in DER: a long sequence, and then a sequence or a version. */
    private static final Pattern DER = Pattern.compile("0\\x82..(0\\x82|\\x02\\x01)", Pattern.DOTALL);

    /** What is left of a BEGIN or END line that was cut or reformatted. */
    private static final Pattern BROKEN_BOUNDARY = Pattern.compile("(?m)^(?!\\h*#).*?"
            + "(\\p{Pd}(BEGIN|END)\\s+[A-Z\\s]{0,40}(CERTIFICATE|KEY)|-----B[A-Z ]{0,40}-{0,4}\\s*\\z)");

    /** Base64 has no backslash, so a line break that JSON or a variable has left as two characters is clear. */
    private static final Pattern NOT_DATA = Pattern.compile("\\\\[rn]|[\\s\\uFFFD]");

    /** The text between a BEGIN line, whose number is {@code line}, and its END line. */
    public record Section(String label, String body, int line) {
        @Override
        public String toString() {
            return label + " on line " + line;
        }
    }

    private final String setting;
    private final RereadableFile file;

    public PemFile(String setting, Path path) {
        this.setting = setting;
        this.file = new RereadableFile(path);
    }

    String setting() {
        return setting;
    }

    public boolean isPipe() {
        return file.isPipe();
    }

    /** Throws {@link IllegalArgumentException} if the text is not a path. */
    public static Path pathOf(String text) {
        checkArgument(!text.isEmpty(), "it is empty");
        return Path.of(checkIsPath(text));
    }

    /** Rejects a file's content given in place of its path, since later errors would quote it. */
    public static String checkIsPath(String text) {
        checkArgument(
                !text.contains("-----BEGIN") && !text.contains(BEGIN_IN_BASE64),
                "it takes the path of a PEM file, not the content");
        return text;
    }

    /** Returns the content with one character for each byte. */
    public String read() throws IOException {
        try {
            return new String(file.read(), ISO_8859_1);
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

    /** Skips comments and other text outside the sections, as OpenSSL does, unless it is part of a damaged one. */
    public List<Section> sections(String content) throws IOException {
        // PEM is ASCII, so without its NULs a concatenated file reads the same in any mix of UTF-8 and UTF-16.
        String text = PastedText.clean(new String(content.replace("\0", "").getBytes(ISO_8859_1), UTF_8));
        List<Section> sections = new ArrayList<>();
        Matcher begin = BEGIN.matcher(text);
        int after = 0;
        int line = 1;
        while (begin.find(after)) {
            String before = text.substring(after, begin.start());
            checkOutside(before, line);
            line += PastedText.lineAt(before, before.length()) - 1;
            String endLine = "-----END " + begin.group(1) + "-----";
            int end = text.indexOf(endLine, begin.end());
            Section section = new Section(begin.group(1), end < 0 ? "" : text.substring(begin.end(), end), line);
            if (end < 0 || section.body.contains("-----BEGIN")) {
                throw error("is cut short: its " + section + " has no END line; copy the file again");
            }
            if (!COMMENT_SIGN.matcher(before).find() && !isCommentedOut(section)) {
                sections.add(section);
            }
            line += PastedText.lineAt(section.body, section.body.length()) - 1;
            after = end + endLine.length();
        }
        checkOutside(text.substring(after), line);
        if (!sections.isEmpty() && DER.matcher(content).find()) {
            throw error("has a binary part besides its PEM; convert that part with: openssl x509 -inform der -in FILE"
                    + " -out NEW.pem, and join the files again");
        }
        return sections;
    }

    private static boolean isCommentedOut(Section section) {
        List<String> lines = section.body.lines().skip(1).toList();
        return !lines.isEmpty() && lines.stream().allMatch(line -> line.strip().startsWith("#"));
    }

    private void checkOutside(String text, int firstLine) throws IOException {
        if (text.contains(BEGIN_IN_BASE64) || PastedText.decodeBase64(text).contains("-----BEGIN")) {
            throw error("is encoded once more, as in a Secret's YAML; decode it with: base64 -d FILE > NEW.pem");
        }
        Matcher broken = BROKEN_BOUNDARY.matcher(text);
        if (broken.find()) {
            throw error("has a damaged BEGIN line, or an END without one, on line "
                    + (firstLine + PastedText.lineAt(text, broken.start()) - 1)
                    + "; copy the file again as plain text, with five hyphens at each end of those lines");
        }
    }

    /** Returns the section's DER, which is at least as long as its first element says. */
    public byte[] decode(Section section) throws IOException {
        byte[] der;
        try {
            der = Base64.getDecoder().decode(NOT_DATA.matcher(section.body).replaceAll(""));
        } catch (IllegalArgumentException e) {
            throw damaged(section);
        }
        if (der.length < lengthOfSequence(der)) {
            throw damaged(section);
        }
        return der;
    }

    /** Includes the header (X.690, 8.1.3). Bytes that start no sequence give a length that no file has. */
    private static int lengthOfSequence(byte[] der) {
        int lengthBytes = der.length < 2 || der[1] >= 0 ? 0 : der[1] & 0x7F;
        if (der.length < 2 + lengthBytes || der[0] != DER_SEQUENCE || lengthBytes > 3) {
            return Integer.MAX_VALUE;
        }
        return 2 + lengthBytes + (der[1] >= 0 ? der[1] : new BigInteger(1, der, 2, lengthBytes).intValue());
    }

    /** Returns at least one certificate, each once, in the file's order. */
    public List<X509Certificate> certificates(String content) throws IOException {
        List<Section> sections = sections(content);
        Set<X509Certificate> certificates = new LinkedHashSet<>();
        List<Section> restricted = new ArrayList<>();
        for (Section section : sections) {
            if (section.label.matches("(X509 |TRUSTED )?CERTIFICATE|PKCS7")) {
                byte[] der = decode(section);
                // OpenSSL's trust settings follow the certificate, and may say that it must not be trusted.
                if (section.label.startsWith("TRUSTED") && der.length > lengthOfSequence(der)) {
                    restricted.add(section);
                } else {
                    certificates.addAll(parse(section, der));
                }
            }
        }
        if (!restricted.isEmpty()) {
            String problem = "has a " + restricted.get(0) + " with OpenSSL's trust settings, which Dovetail cannot"
                    + " apply; if it is meant for TLS servers, convert it with: openssl x509 -in FILE -out NEW.pem";
            if (certificates.isEmpty()) {
                throw error(problem);
            }
            LOG.warn("{} {}. Until then it is ignored.", this, problem);
        }
        if (sections.isEmpty()) {
            checkIsText(content, "x509", "-nokeys");
        }
        if (certificates.isEmpty()) {
            throw lacks("BEGIN CERTIFICATE", sections);
        }
        return List.copyOf(certificates);
    }

    private List<X509Certificate> parse(Section section, byte[] der) throws IOException {
        try {
            return CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(der)).stream()
                    .map(X509Certificate.class::cast)
                    .toList();
        } catch (CertificateException e) {
            throw damaged(section);
        }
    }

    /** Refuses a binary format, with the commands that get the wanted part out of it. */
    public void checkIsText(String content, String derCommand, String pkcs12Flags) throws IOException {
        String fromPkcs12 = "PKCS#12 with: openssl pkcs12 " + pkcs12Flags + " -in FILE -out NEW.pem";
        if (content.startsWith(JAVA_KEY_STORE)) {
            throw error("is a Java key store, not PEM; convert it with: keytool -importkeystore -srckeystore FILE"
                    + " -destkeystore NEW.p12, and that " + fromPkcs12);
        }
        if (!content.isEmpty() && content.charAt(0) == DER_SEQUENCE) {
            throw error("is not PEM; convert DER with: openssl " + derCommand
                    + " -inform der -in FILE -out NEW.pem, or " + fromPkcs12);
        }
    }

    private IOException damaged(Section section) {
        return error("has a damaged " + section + ": a part is missing, or other text is inside it; copy it again");
    }

    public IOException lacks(String line, List<Section> found) {
        return error("has no line with '" + line + "'"
                + (found.isEmpty() ? "" : "; it starts with a " + found.get(0).label())
                + "; give the PEM file that has one, with its BEGIN and END lines");
    }

    public IOException error(String problem) {
        return new IOException(this + " " + problem);
    }

    @Override
    public String toString() {
        return setting + " (" + file + ")";
    }
}
