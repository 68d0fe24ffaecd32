package io.dovetail.worker.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.io.PastedText;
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
    /** Starts the error for a request that has no token, as opposed to a wrong one. */
    public static final String MISSING = "This worker needs a token";

    private static final String BEARER_LABEL = "dovetail http token 1\n";
    private static final String SESSION_LABEL = "dovetail http session 1\n";

    private Tokens() {}

    /** Returns {@code NAME.MAC}. */
    public static String bearer(Key key) {
        return sign(key, BEARER_LABEL, key.principal().name());
    }

    /** Removes quotes, invisible characters and the start of a header. */
    public static String inPastedText(String text) {
        // A token is ASCII, and outside a UTF-8 locale Java cannot tell which other character a variable has.
        String ascii = CharMatcher.ascii().retainFrom(PastedText.clean(text)).strip();
        return PastedText.unquote(ascii).replaceFirst("(?i)^(authorization: *)?bearer +", "");
    }

    public static boolean hasBearersForm(String text) {
        String name = payloadOf(text);
        return Principal.isKeyName(name) && text.substring(name.length()).matches("\\.[0-9a-f]{64}");
    }

    static Optional<Key> keyOfBearer(Keys keys, String token) {
        return signer(keys, payloadOf(token), BEARER_LABEL, token);
    }

    /** Returns {@code NAME.END.MAC}, with the end in seconds since 1970. */
    static String session(Key key, Instant end) {
        return sign(key, SESSION_LABEL, key.principal().name() + "." + end.getEpochSecond());
    }

    static Optional<Key> keyOfSession(Keys keys, String session, Instant now) {
        String payload = payloadOf(session);
        Long end = Longs.tryParse(payload.substring(payload.lastIndexOf('.') + 1));
        return end == null || end <= now.getEpochSecond()
                ? Optional.empty()
                : signer(keys, payloadOf(payload), SESSION_LABEL, session);
    }

    private static Optional<Key> signer(Keys keys, String name, String label, String given) {
        return keys.of(name).stream()
                .filter(key -> MessageDigest.isEqual(
                        sign(key, label, payloadOf(given)).getBytes(UTF_8), given.getBytes(UTF_8)))
                .findAny();
    }

    private static String sign(Key key, String label, String payload) {
        return payload + "."
                + Hashing.hmacSha256(key.secret().reveal().getBytes(UTF_8)).hashString(label + payload, UTF_8);
    }

    private static String payloadOf(String text) {
        return text.substring(0, Math.max(0, text.lastIndexOf('.')));
    }
}
