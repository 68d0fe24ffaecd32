package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.ScramClient;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Challenge;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.api.wire.SessionMessages.Hello;
import io.dovetail.api.wire.SessionMessages.Proof;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.SessionMessages.Welcome;
import java.net.ProtocolException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The client's side of a connection's handshake. A client with a key accepts only a worker that has it too. */
final class ClientHandshake {
    private final @Nullable ScramClient scram;
    private final String keyDescription;

    ClientHandshake(Credentials credentials, List<Key> keys, Endpoint worker) {
        scram = keys.isEmpty()
                ? null
                : new ScramClient(keys, credentials.isBoundToAddress() ? worker.socketAddress() : null);
        keyDescription =
                keys.isEmpty() ? "" : "the key of " + keys.get(0).principal() + " from " + credentials.source();
    }

    Hello hello() {
        return new Hello(scram == null ? "" : scram.first(), Capability.ALL);
    }

    Proof answer(Challenge challenge) throws ProtocolException {
        if (scram == null) {
            throw new ProtocolException("the worker sent an unexpected Challenge");
        }
        return new Proof(scram.answer(challenge.serverFirst()));
    }

    void check(Welcome welcome) throws RefusedException {
        if (scram != null && !scram.isProvedBy(welcome.serverFinal())) {
            String problem = welcome.serverFinal().isEmpty()
                    ? "it runs without keys, so it cannot prove that it has " + keyDescription
                            + "; start it with --keys"
                    : "it failed to prove that it has " + keyDescription + ", so it may be an impostor";
            throw new RefusedException(Reason.BAD_KEY, problem);
        }
    }

    /** Turns an error response into an exception. For a rejected key, it adds where the key was set. */
    RefusedException explain(ErrorResponse error) {
        boolean isBadKey = scram != null && error.reason() == Reason.BAD_KEY;
        return new RefusedException(
                error.reason(), isBadKey ? "it refused " + keyDescription + ": " + error.text() : error.text());
    }
}
