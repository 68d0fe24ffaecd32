package io.dovetail.api;

import static com.google.common.base.Preconditions.checkArgument;

import io.netty.buffer.ByteBuf;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Where the operator says that a worker is.
 *
 * @param zone empty if it states none
 * @param advertised where tasks and peers should reach it, if not where its masters do
 */
public record WorkerLocation(String zone, Optional<WorkerAddress> advertised) {
    public static final String ZONE_FORM = "a zone's name, of up to 63 letters, digits, '.', '_' and '-'";

    /** What a label's value may be in Kubernetes, where zones usually come from. */
    private static final Pattern ZONE = Pattern.compile("[A-Za-z0-9._-]{0,63}");

    public static final WorkerLocation UNSTATED = new WorkerLocation("", Optional.empty());

    public WorkerLocation {
        checkArgument(isZone(zone), "a zone's name is malformed");
    }

    /** The empty text counts, and means no zone. */
    public static boolean isZone(String text) {
        return ZONE.matcher(text).matches();
    }

    /** Gives an advertised address that has port 0 the worker's own. */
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
