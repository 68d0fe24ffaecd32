package io.dovetail.api.auth;

import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The worker's side of one {@link Scram} exchange. */
public final class ScramServer {
    private static final Pattern CLIENT_FIRST =
            Pattern.compile("(" + Scram.UNBOUND + "|" + Scram.BOUND + ")(n=([\\w.-]{1,64}),r=(" + Scram.NONCE + "))");
    private static final Pattern CLIENT_FINAL = Pattern.compile("(c=([^,]+),r=([^,]+)),p=([A-Za-z0-9+/]{43}=)");

    /** Stands in for a missing key, so that an unknown name takes the same work as a known one. */
    private static final byte[] DECOY = Scram.hash(Scram.saltOf(Scram.nonce()));

    /** A valid proof: the index of the key that made it, the worker's reply, and the client's channel binding. */
    public record Match(int index, String serverFinal, String binding) {}

    private final boolean bound;
    private final String firstBare;
    private final String name;
    private final String nonces;
    private final String challenge;

    public ScramServer(String clientFirst) throws ProtocolException {
        this(clientFirst, Scram::saltOf, Scram.nonce());
    }

    ScramServer(String clientFirst, Function<String, byte[]> salts, String nonce) throws ProtocolException {
        Matcher parts = Scram.parse(CLIENT_FIRST, clientFirst, "first message");
        bound = parts.group(1).equals(Scram.BOUND);
        firstBare = parts.group(2);
        name = parts.group(3);
        nonces = parts.group(4) + nonce;
        challenge = "r=" + nonces + "," + Scram.saltAndIterations(salts.apply(name));
    }

    /** Returns the name that the client sent, which is unverified until {@link #verify} finds a match. */
    public String name() {
        return name;
    }

    public String challenge() {
        return challenge;
    }

    /** Finds the first of the client's final messages that was made with one of the keys. */
    public Optional<Match> verify(List<String> clientFinals, List<Key> keys) throws ProtocolException {
        return verifySalted(clientFinals, keys.stream().map(key -> key.salted).toList());
    }

    Optional<Match> verifySalted(List<String> clientFinals, List<Scram.Salted> keys) throws ProtocolException {
        for (String clientFinal : clientFinals) {
            Matcher parts = Scram.parse(CLIENT_FINAL, clientFinal, "proof");
            // The header is signed only as part of the binding, so the two must agree.
            if (!parts.group(3).equals(nonces) || bound == parts.group(2).equals(Scram.NO_BINDING)) {
                throw new ProtocolException("the proof does not fit this connection");
            }
            String transcript = firstBare + "," + challenge + "," + parts.group(1);
            byte[] proof = Base64.getDecoder().decode(parts.group(4));
            for (int i = 0; i < Key.MAX_PER_NAME; i++) {
                byte[] stored = i < keys.size() ? keys.get(i).storedKey() : DECOY;
                byte[] clientKey = Scram.xor(proof, Scram.hmac(stored, transcript));
                if (MessageDigest.isEqual(Scram.hash(clientKey), stored) && i < keys.size()) {
                    return Optional.of(new Match(i, Scram.serverFinal(keys.get(i), transcript), parts.group(2)));
                }
            }
        }
        return Optional.empty();
    }

    /** Whether the proof is bound to one of these addresses, or is not bound at all. */
    public boolean isMeantFor(Match match, Collection<InetSocketAddress> addresses) {
        return !bound || addresses.stream().map(Scram::boundTo).anyMatch(match.binding::equals);
    }
}
