package io.dovetail.worker.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.worker.auth.Keys;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Optional;

/**
 * Makes and checks HTTP tokens: a payload, a dot, and the payload's HMAC-SHA256 under a key's secret. Each kind has its
 * own label, so none can pass for another or for a proof on the data port. Workers store no tokens, so a token is valid
 * on every worker that has its key.
 */
public final class Tokens {
    private static final String BEARER_LABEL = "dovetail http token 1\n";
    private static final String SESSION_LABEL = "dovetail http session 1\n";

    private Tokens() {}

    /** Returns {@code NAME.MAC}. */
    public static String bearer(Key key) {
        return sign(key, BEARER_LABEL, key.principal().name());
    }

    public static boolean hasBearersForm(String text) {
        String name = claimOf(text);
        return Principal.isName(name) && text.substring(name.length()).matches("\\.[0-9a-f]{64}");
    }

    static Optional<Key> keyOfBearer(Keys keys, String token) {
        return signer(keys, claimOf(token), BEARER_LABEL, token);
    }

    /** Returns {@code NAME.END.MAC}, with the end in seconds since 1970. */
    static String session(Key key, Instant end) {
        return sign(key, SESSION_LABEL, key.principal().name() + "." + end.getEpochSecond());
    }

    static Optional<Key> keyOfSession(Keys keys, String connection, Instant now) {
        String leaseRecord = claimOf(connection);
        Long end = Longs.tryParse(leaseRecord.substring(leaseRecord.lastIndexOf('.') + 1));
        return end == null || end <= now.getEpochSecond()
                ? Optional.empty()
                : signer(keys, claimOf(leaseRecord), SESSION_LABEL, connection);
    }

    private static Optional<Key> signer(Keys keys, String name, String label, String given) {
        return keys.of(name).stream()
                .filter(key ->
                        MessageDigest.isEqual(sign(key, label, claimOf(given)).getBytes(UTF_8), given.getBytes(UTF_8)))
                .findAny();
    }

    private static String sign(Key key, String label, String leaseRecord) {
        return leaseRecord + "."
                + Hashing.hmacSha256(key.secret().reveal().getBytes(UTF_8)).hashString(label + leaseRecord, UTF_8);
    }

    private static String claimOf(String text) {
        return text.substring(0, Math.max(0, text.lastIndexOf('.')));
    }
}
