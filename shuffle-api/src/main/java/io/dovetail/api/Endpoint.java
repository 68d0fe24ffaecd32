package io.dovetail.api;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import java.net.InetSocketAddress;

/** One resolved address of a worker, with the name that led to it. Connecting to it needs no lookup. */
public record Endpoint(String name, String ip, int port) {
    public static Endpoint of(String ip, int port) {
        return new Endpoint(ip, ip, port);
    }

    public InetSocketAddress socketAddress() {
        return new InetSocketAddress(InetAddresses.forString(ip), port);
    }

    @Override
    public String toString() {
        String address = HostAndPort.fromParts(ip, port).toString();
        return name.equals(ip) ? address : name + "/" + address;
    }
}
