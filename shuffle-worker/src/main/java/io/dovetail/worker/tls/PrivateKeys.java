package io.dovetail.worker.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.primitives.Bytes;
import io.dovetail.api.tls.PemFile;
import io.dovetail.api.tls.PemFile.Section;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Reads the key of a certificate from PKCS#8, PKCS#1 or SEC1. The JDK knows only the first, which wraps the others. */
final class PrivateKeys {
    private static final Map<String, String> SIGNATURES =
            Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");
    private static final byte[] PKCS8_VERSION = {2, 1, 0};
    private static final byte OCTET_STRING = 0x04;
    private static final byte SEQUENCE = 0x30;
    private static final byte ONE_BYTE_OF_LENGTH = (byte) 0x81;
    private static final byte TWO_BYTES_OF_LENGTH = (byte) 0x82;

    private PrivateKeys() {}

    static PrivateKey read(PemFile file, String content, PemFile certificateFile, PublicKey certified)
            throws IOException {
        String signature = SIGNATURES.get(certified.getAlgorithm());
        if (signature == null) {
            throw certificateFile.error(
                    "is for a key of the kind " + certified.getAlgorithm() + "; use RSA, ECDSA or Ed25519");
        }
        try {
            PrivateKey key = KeyFactory.getInstance(certified.getAlgorithm())
                    .generatePrivate(new PKCS8EncodedKeySpec(toPkcs8(file, find(file, content), certified)));
            if (belongTogether(key, certified, Signature.getInstance(signature))) {
                return key;
            }
        } catch (GeneralSecurityException e) {
            throw mismatch(file, certificateFile, " (" + e.getClass().getSimpleName() + ")");
        }
        throw mismatch(file, certificateFile, "");
    }

    private static IOException mismatch(PemFile file, PemFile certificateFile, String detail) {
        return file.error("is not the key of the first certificate in " + certificateFile + detail
                + "; give the pair that was issued together, with the worker's certificate before its issuers'");
    }

    private static Section find(PemFile file, String content) throws IOException {
        List<Section> sections = file.sections(content);
        if (sections.isEmpty() && PemFile.isBinary(content)) {
            throw file.error("is not PEM; convert DER with: openssl pkey -inform der -in FILE -out NEW.pem"
                    + ", or PKCS#12 with: openssl pkcs12 -nocerts -nodes -in FILE -out NEW.pem");
        }
        return sections.stream()
                .filter(section -> section.label().endsWith("PRIVATE KEY"))
                .findFirst()
                .orElseThrow(() -> file.lacks("BEGIN PRIVATE KEY", sections));
    }

    private static byte[] toPkcs8(PemFile file, Section key, PublicKey certified) throws IOException {
        if (key.label().startsWith("ENCRYPTED") || key.body().contains("Proc-Type:")) {
            throw file.error("has a passphrase; remove it with: openssl pkey -in FILE -out NEW.pem");
        }
        return switch (key.label()) {
            case "PRIVATE KEY" -> file.decode(key);
            case "RSA PRIVATE KEY", "EC PRIVATE KEY" ->
                element(
                        SEQUENCE,
                        Bytes.concat(PKCS8_VERSION, algorithmOf(certified), element(OCTET_STRING, file.decode(key))));
            default -> throw file.lacks("BEGIN PRIVATE KEY", List.of(key));
        };
    }

    /** Returns the AlgorithmIdentifier, which is the first element of an encoded public key (RFC 5280, 4.1). */
    private static byte[] algorithmOf(PublicKey key) {
        byte[] info = key.getEncoded();
        int start = info[1] < 0 ? 2 + (info[1] & 0x7F) : 2;
        return Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
    }

    /** Encodes a DER element, whose length must take as few bytes as possible. */
    private static byte[] element(byte tag, byte[] content) {
        int size = content.length;
        byte[] longForm = size < 0x100
                ? new byte[] {ONE_BYTE_OF_LENGTH, (byte) size}
                : new byte[] {TWO_BYTES_OF_LENGTH, (byte) (size >> 8), (byte) size};
        byte[] length = size < 0x80 ? new byte[] {(byte) size} : longForm;
        return Bytes.concat(new byte[] {tag}, length, content);
    }

    private static boolean belongTogether(PrivateKey key, PublicKey certified, Signature signature)
            throws GeneralSecurityException {
        byte[] probe = "probe".getBytes(US_ASCII);
        signature.initSign(key);
        signature.update(probe);
        byte[] signed = signature.sign();
        signature.initVerify(certified);
        signature.update(probe);
        return signature.verify(signed);
    }
}
