package io.dovetail.api;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.netty.buffer.ByteBuf;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * One resolved address of a worker, with the name that led to it. Connecting to it needs no lookup.
 *
 * @param zone the worker's, or empty if unknown. It is no part of equality, since a name lookup does not tell it.
 */
public record Endpoint(String name, String ip, int port, String zone) {
    public Endpoint(String name, String ip, int port) {
        this(name, ip, port, "");
    }

    public static Endpoint of(String ip, int port) {
        return new Endpoint(ip, ip, port);
    }

    public InetSocketAddress socketAddress() {
        return new InetSocketAddress(InetAddresses.forString(ip), port);
    }

    /** Whether a name led here, under which the worker could come back at another address. */
    public boolean isNamed() {
        return !WorkerAddress.isIpLiteral(name);
    }

    public Endpoint withZone(String value) {
        return new Endpoint(name, ip, port, value);
    }

    /** Unlike {@link Encoders#writeEndpoint}, this keeps the zone. */
    public void writeTo(ByteBuf out) {
        Encoders.writeEndpoint(out, this);
        Encoders.writeString(out, zone);
    }

    public static Endpoint read(ByteBuf in) {
        return Encoders.readEndpoint(in).withZone(Encoders.readString(in));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Endpoint that && port == that.port && ip.equals(that.ip) && name.equals(that.name);
    }

    @Override
    public int hashCode() {
        return (name.hashCode() * 31 + ip.hashCode()) * 31 + port;
    }

    /** {@code IP:PORT}, which is the same for all names of an address. */
    public String ipAndPort() {
        return HostAndPort.fromParts(ip, port).toString();
    }

    @Override
    public String toString() {
        return name.equals(ip) ? ipAndPort() : name + "/" + ipAndPort();
    }
}
