package io.dovetail.worker.server;

import io.dovetail.api.WorkerAddress;
import io.dovetail.api.net.Network;
import io.dovetail.api.net.ResolvedName;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The addresses at which another worker may have connected to this one. Thread-safe, and never blocks. */
final class OwnAddresses {
    private final Network network;
    private volatile @Nullable ResolvedName advertised;

    OwnAddresses(Network network) {
        this.network = network;
    }

    void advertise(WorkerAddress address) {
        ResolvedName before = advertised;
        if (before == null || !before.name().equals(address)) {
            advertised = new ResolvedName(network, address, network.loop()::millis, 0);
        }
        refresh();
    }

    /** Looks up the advertised name again, in the background. */
    void refresh() {
        ResolvedName name = advertised;
        if (name != null) {
            network.loop().execute(name::lookUp);
        }
    }

    /** Returns the advertised addresses together with a connection's local address. */
    List<InetSocketAddress> with(@Nullable SocketAddress local) {
        List<InetSocketAddress> all = new ArrayList<>();
        ResolvedName name = advertised;
        if (name != null) {
            name.endpoints().forEach(endpoint -> all.add(endpoint.socketAddress()));
        }
        if (local instanceof InetSocketAddress socket) {
            all.add(socket);
        }
        return all;
    }
}
