package io.dovetail.api;

import static com.google.common.base.Preconditions.checkArgument;

import io.netty.buffer.ByteBuf;
import java.util.Optional;
import java.util.regex.Pattern;

/** A worker's configured zone (empty if it has none), and the address that it advertises to tasks and peers. */
public record WorkerLocation(String zone, Optional<WorkerAddress> advertised) {
    public static final String ZONE_FORM = "a zone's name, of up to 63 letters, digits, '.', '_' and '-'";

    /** The form of a label's value in Kubernetes, where zones usually come from. */
    private static final Pattern ZONE = Pattern.compile("[A-Za-z0-9._-]{0,63}");

    public static final WorkerLocation UNKNOWN = new WorkerLocation("", Optional.empty());

    public WorkerLocation {
        checkArgument(isZone(zone), "a zone's name is malformed");
    }

    /** The empty text is valid, and means no zone. */
    public static boolean isZone(String text) {
        return ZONE.matcher(text).matches();
    }

    /** Replaces port 0 in the advertised address. */
    public WorkerLocation withDefaultPort(int port) {
        return new WorkerLocation(zone, advertised.map(at -> at.port() == 0 ? new WorkerAddress(at.host(), port) : at));
    }

    public void writeTo(ByteBuf out) {
        Encoders.writeString(out, zone);
        out.writeBoolean(advertised.isPresent());
        advertised.ifPresent(address -> address.writeTo(out));
    }

    public static WorkerLocation read(ByteBuf in) {
        return new WorkerLocation(
                Encoders.readString(in), in.readBoolean() ? Optional.of(WorkerAddress.read(in)) : Optional.empty());
    }
}
