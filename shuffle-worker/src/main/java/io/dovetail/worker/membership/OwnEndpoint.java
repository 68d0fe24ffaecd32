package io.dovetail.worker.membership;

import com.google.common.net.InetAddresses;
import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.worker.tls.ServerTls;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.List;
import java.util.Optional;

/** Works out where another worker can reach this one. {@code bound} is the data port's own address. */
public record OwnEndpoint(InetSocketAddress bound, Optional<WorkerAddress> advertised, ServerTls tls) {
    /** {@code resolved} has the addresses of {@link #advertised}, if there are any. */
    Endpoint towards(Endpoint other, List<Endpoint> resolved) throws SocketException {
        if (!resolved.isEmpty()) {
            Endpoint first = resolved.get(0);
            return first.isNamed() ? first : named(first.ip(), first.port());
        }
        InetAddress own = bound.getAddress().isAnyLocalAddress() ? sourceTowards(other) : bound.getAddress();
        return named(InetAddresses.toAddrString(own), bound.getPort());
    }

    private Endpoint named(String ip, int port) {
        return new Endpoint(tls.nameAt(ip), ip, port);
    }

    /** Connecting a datagram socket sends nothing, and makes the system choose a source address. */
    private static InetAddress sourceTowards(Endpoint other) throws SocketException {
        try (DatagramSocket socket = new DatagramSocket()) {
            socket.connect(other.socketAddress());
            return socket.getLocalAddress();
        }
    }
}
