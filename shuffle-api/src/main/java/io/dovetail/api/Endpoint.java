package io.dovetail.api;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.netty.buffer.ByteBuf;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A worker's resolved address, with the name that led to it. Equality ignores the zone, which is empty if unknown. */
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

    /** Whether the address came from a host name, under which the worker could return at another IP address. */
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

    public String ipAndPort() {
        return HostAndPort.fromParts(ip, port).toString();
    }

    @Override
    public String toString() {
        return name.equals(ip) ? ipAndPort() : name + "/" + ipAndPort();
    }
}
