package io.dovetail.api.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import com.google.common.primitives.Shorts;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/**
 * The computations that both sides of SCRAM-SHA-256 (RFC 5802 and RFC 7677) share. The salt is derived from the name
 * and the iteration count is fixed. So each side derives a key only once, neither can force expensive work on the
 * other, and a challenge does not reveal whether a name is known.
 */
final class Scram {
    static final int ITERATIONS = 4096;
    static final int KEY_BYTES = 32;

    /** The GS2 header of a client without channel binding. */
    static final String UNBOUND = "n,,";

    /** The GS2 header of a client whose channel binding is the IP address and port that it dialled. */
    static final String BOUND = "p=dovetail-address,,";

    static final String NO_BINDING = base64(UNBOUND.getBytes(UTF_8));
    static final String NONCE = "[!-~&&[^,]]{1,128}";

    private static final int NONCE_BYTES = 18;
    private static final SecureRandom RANDOM = new SecureRandom();

    /** The RFC's ClientKey, StoredKey and ServerKey. */
    record Salted(byte[] clientKey, byte[] storedKey, byte[] serverKey) {}

    private Scram() {}

    static byte[] saltOf(String name) {
        return ("dovetail:" + name).getBytes(UTF_8);
    }

    static Salted salted(String password, byte[] salt) {
        try {
            SecretKeyFactory factory = SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256");
            PBEKeySpec spec = new PBEKeySpec(password.toCharArray(), salt, ITERATIONS, KEY_BYTES * Byte.SIZE);
            byte[] salted = factory.generateSecret(spec).getEncoded();
            byte[] clientKey = hmac(salted, "Client Key");
            return new Salted(clientKey, hash(clientKey), hmac(salted, "Server Key"));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("This Java cannot compute PBKDF2WithHmacSHA256", e);
        }
    }

    static byte[] hmac(byte[] key, String text) {
        return Hashing.hmacSha256(key).hashString(text, UTF_8).asBytes();
    }

    static byte[] hash(byte[] bytes) {
        return Hashing.sha256().hashBytes(bytes).asBytes();
    }

    static byte[] xor(byte[] a, byte[] b) {
        byte[] result = new byte[KEY_BYTES];
        for (int i = 0; i < KEY_BYTES; i++) {
            result[i] = (byte) (a[i] ^ b[i]);
        }
        return result;
    }

    static String nonce() {
        byte[] bytes = new byte[NONCE_BYTES];
        RANDOM.nextBytes(bytes);
        return base64(bytes);
    }

    static String saltAndIterations(byte[] salt) {
        return "s=" + base64(salt) + ",i=" + ITERATIONS;
    }

    static String boundTo(InetSocketAddress address) {
        byte[] port = Shorts.toByteArray((short) address.getPort());
        return base64(Bytes.concat(BOUND.getBytes(UTF_8), address.getAddress().getAddress(), port));
    }

    static String serverFinal(Salted key, String transcript) {
        return "v=" + base64(hmac(key.serverKey(), transcript));
    }

    static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    /** The error does not quote the text, which comes from an unauthenticated peer. */
    static Matcher parse(Pattern form, String text, String what) throws ProtocolException {
        Matcher parts = form.matcher(text);
        if (!parts.matches()) {
            throw new ProtocolException("the " + what + " of the handshake is malformed");
        }
        return parts;
    }
}
