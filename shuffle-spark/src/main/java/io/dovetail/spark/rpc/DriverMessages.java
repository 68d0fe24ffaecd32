package io.dovetail.spark.rpc;

import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.dovetail.api.SafeText;
import io.dovetail.api.client.JobDescriptor;
import io.netty.buffer.ByteBuf;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * What tasks ask the driver over Spark's RPC. The messages travel as byte arrays, because the RPC layer's class loader
 * does not see an application's jars.
 */
public final class DriverMessages {
    public static final String ENDPOINT = "Dovetail";

    private DriverMessages() {}

    public sealed interface Request {
        void writeTo(ByteBuf out);

        static Request read(ByteBuf in) {
            return in.readBoolean()
                    ? new Place(MapAttempt.read(in))
                    : new ReadFailed(in.readInt(), Encoders.readBitmap(in), in.readInt(), Encoders.readString(in));
        }
    }

    /** Answered by a {@link Placement}, or by nothing if the map is to use Spark's own shuffle. */
    public record Place(MapAttempt attempt) implements Request {
        @Override
        public void writeTo(ByteBuf out) {
            attempt.writeTo(out.writeBoolean(true));
        }
    }

    public record Placement(JobDescriptor job, int number, List<Endpoint> planned) {
        public void writeTo(ByteBuf out) {
            job.writeTo(out);
            Encoders.writeList(out.writeInt(number), planned, Endpoint::writeTo);
        }

        public static Placement read(ByteBuf in) {
            return new Placement(JobDescriptor.read(in), in.readInt(), Encoders.readList(in, Endpoint::read));
        }
    }

    /**
     * Answered by a {@link Verdict}.
     *
     * @param unreadable a partition that is known to be lost or undecodable, or {@link #NONE}
     */
    public record ReadFailed(int shuffleId, RoaringBitmap partitions, int unreadable, String cause) implements Request {
        public static final int NONE = -1;
        private static final int MAX_CAUSE_LENGTH = 400;

        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out.writeBoolean(false).writeInt(shuffleId), partitions);
            Encoders.writeString(out.writeInt(unreadable), SafeText.clip(cause, MAX_CAUSE_LENGTH));
        }
    }

    public enum Verdict {
        /** None of the reader's partitions is gone. */
        NOT_LOST,
        /** Spark's scheduler drops the lost maps before it hears of the reader's failure. */
        DROPPED,
        /** The reader's fetch failure must name {@link MapLocations#ofLost}, where the lost maps now are. */
        TO_BE_NAMED
    }
}
