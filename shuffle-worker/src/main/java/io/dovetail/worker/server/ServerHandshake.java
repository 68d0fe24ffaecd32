package io.dovetail.worker.server;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.ScramServer;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.FramedChannel;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.Protocol;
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

/** The worker's side of the handshake, which a connection may attempt once. The connection's loop owns it. */
final class ServerHandshake {
    private final WorkerContext context;
    private final FramedChannel channel;
    private final ConnectionAccount account;
    private @Nullable ScramServer scram;
    private @Nullable Key key;
    private long capabilities;
    private @Nullable Principal principal;

    ServerHandshake(WorkerContext context, FramedChannel channel, ConnectionAccount account) {
        this.context = context;
        this.channel = channel;
        this.account = account;
    }

    boolean isDone() {
        return principal != null;
    }

    Principal principal() {
        return requireNonNull(principal);
    }

    void onMessage(Message message) throws ProtocolException {
        if (!isDone() && scram == null && message instanceof Hello hello) {
            onHello(hello);
        } else if (!isDone() && scram != null && message instanceof Proof proof) {
            onProof(scram, proof);
        } else {
            throw new ProtocolException("a " + message.getClass().getSimpleName() + " is out of place");
        }
    }

    boolean clientHas(Capability capability) {
        return capability.isIn(capabilities);
    }

    private void onHello(Hello hello) throws ProtocolException {
        capabilities = hello.capabilities();
        channel.setPeerCapabilities(capabilities);
        if (!context.keys().isEnabled()) {
            welcome(Principal.ANYONE, "");
        } else if (hello.clientFirst().isEmpty()) {
            refuse(
                    "the worker needs a key; set dovetail.tenant and dovetail.secret in Flink, the same after 'spark.' in Spark, or --keys elsewhere");
        } else {
            scram = new ScramServer(hello.clientFirst());
            channel.send(Protocol.CONNECTION_STREAM, new Challenge(scram.challenge()));
        }
    }

    private void onProof(ScramServer exchange, Proof proof) throws ProtocolException {
        List<Key> keys = context.keys().of(exchange.name());
        ScramServer.Match match = exchange.verify(proof.clientFinals(), keys).orElse(null);
        if (match == null) {
            refuse("the name is unknown or the secret is wrong");
        } else if (exchange.name().equals(Principal.MONITOR.name())) {
            refuse("the key of monitor opens /metrics alone");
        } else if (!exchange.isMeantFor(match, context.ownAddresses.with(channel.localAddress()))) {
            context.ownAddresses.refresh();
            refuse("the proof was made for another address; give a worker behind address translation --advertise");
        } else {
            key = keys.get(match.index());
            welcome(key.principal(), match.serverFinal());
        }
    }

    private void welcome(Principal who, String serverFinal) {
        try {
            account.admit(who.name());
        } catch (RefusedException full) {
            context.store().pauseLeasesOf(who.name());
            channel.refuse(RefusedException.toResponse(full));
            return;
        }
        principal = who;
        Welcome welcome = new Welcome(context.workerId(), serverFinal, Capability.ALL, context.id.incarnation);
        channel.send(Protocol.CONNECTION_STREAM, welcome);
    }

    /** Sends no error response, because the client may reconnect with its other key and resume its streams. */
    void closeIfRevoked() {
        if (key != null && !context.keys().of(key.principal().name()).contains(key)) {
            channel.close(new ProtocolException("its key, of " + key.principal() + ", was removed"));
        }
    }

    private void refuse(String why) {
        channel.refuse(new ErrorResponse(Reason.BAD_KEY, why));
    }
}
