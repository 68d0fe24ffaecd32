package io.dovetail.sim.rig;

import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.Protocol;
import io.dovetail.sim.Clock;
import io.dovetail.sim.SimSocket;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A connection to a rig's worker that sends only what the test gives it, and records the frames that it receives. */
public final class ScriptedClient {
    public final SimSocket socket;
    public final List<Frame> received = new ArrayList<>();

    private final Clock clock;

    /** A real client makes the handshake under this name. Without a name, it only greets. */
    public ScriptedClient(Rig rig, @Nullable String name) {
        clock = rig.clock;
        rig.toWorker = frame -> name != null;
        rig.toClient = received::add;
        rig.newClient(name == null ? Rig.TENANT : name).connect(Rig.WORKER, connection -> {}, failure -> {});
        clock.run(0);
        rig.toWorker = frame -> true;
        rig.toClient = frame -> true;
        socket = rig.lastWorkerEnd();
        socket.detach();
    }

    void send(int stream, Message message) {
        socket.receive(ByteBufUtil.getBytes(Protocol.encode(stream, message)));
        clock.run(0);
    }

    <T extends Message> List<T> received(Class<T> type) {
        return received.stream()
                .flatMap(frame -> frame.decode().stream())
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }
}
