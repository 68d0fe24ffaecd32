package io.dovetail.api.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The client's side of one {@link Scram} exchange. It sends a proof for each key, as the worker may have only one. */
public final class ScramClient {
    private static final Pattern SERVER_FIRST = Pattern.compile("r=(" + Scram.NONCE + "),(.*)");

    private final List<Scram.Salted> keys;
    private final byte[] salt;
    private final String nonce;
    private final String firstBare;
    private final @Nullable InetSocketAddress boundTo;
    private @Nullable String transcript;

    /** All keys must have the same name. */
    public ScramClient(List<Key> keys, @Nullable InetSocketAddress boundTo) {
        this(
                keys.get(0).principal().name(),
                keys.stream().map(key -> key.salted).toList(),
                Scram.saltOf(keys.get(0).principal().name()),
                Scram.nonce(),
                boundTo);
    }

    ScramClient(String name, List<Scram.Salted> keys, byte[] salt, String nonce, @Nullable InetSocketAddress boundTo) {
        this.keys = keys;
        this.salt = salt;
        this.nonce = nonce;
        this.firstBare = "n=" + name + ",r=" + nonce;
        this.boundTo = boundTo;
    }

    public String first() {
        return (boundTo == null ? Scram.UNBOUND : Scram.BOUND) + firstBare;
    }

    /** Returns a final message for each key. */
    public List<String> answer(String serverFirst) throws ProtocolException {
        Matcher parts = Scram.parse(SERVER_FIRST, serverFirst, "challenge");
        String nonces = parts.group(1);
        if (transcript != null || !nonces.startsWith(nonce) || !parts.group(2).equals(Scram.saltAndIterations(salt))) {
            throw new ProtocolException("the worker's challenge does not fit this connection");
        }
        String withoutProof = "c=" + (boundTo == null ? Scram.NO_BINDING : Scram.boundTo(boundTo)) + ",r=" + nonces;
        transcript = firstBare + "," + serverFirst + "," + withoutProof;
        List<String> finals = new ArrayList<>();
        for (Scram.Salted key : keys) {
            byte[] proof = Scram.xor(key.clientKey(), Scram.hmac(key.storedKey(), transcript));
            finals.add(withoutProof + ",p=" + Scram.base64(proof));
        }
        return finals;
    }

    /** Whether the worker's final message proves that it has one of the keys. */
    public boolean isProvedBy(String serverFinal) {
        String signed = transcript;
        Stream<String> valid = signed == null ? Stream.of() : keys.stream().map(key -> Scram.serverFinal(key, signed));
        return valid.anyMatch(text -> MessageDigest.isEqual(text.getBytes(UTF_8), serverFinal.getBytes(UTF_8)));
    }
}
