package io.dovetail.testing.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import org.junit.jupiter.api.Test;

/** A soak whose links were not really cut would pass all the same. */
class RelayTest {
    @Test
    void aSilenceHoldsBytesBackAndARefusalClosesConnections() throws IOException {
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        try (ServerSocket server = new ServerSocket(0, 0, loopback);
                Relay relay = new Relay();
                Socket near = new Socket(loopback, relay.port())) {
            relay.leadTo(server.getLocalPort());
            try (Socket far = server.accept()) {
                relay.silence();
                near.getOutputStream().write(7);
                far.setSoTimeout(100);
                assertThatThrownBy(() -> far.getInputStream().read()).isInstanceOf(SocketTimeoutException.class);

                relay.restore();
                far.setSoTimeout(30_000);
                assertThat(far.getInputStream().read()).isEqualTo(7);

                relay.refuse();
                assertThat(far.getInputStream().read()).isEqualTo(-1);
            }
            try (Socket later = new Socket(loopback, relay.port())) {
                later.setSoTimeout(30_000);
                assertThat(later.getInputStream().read()).isEqualTo(-1);
            }
        }
    }
}
