package io.dovetail.api.history;

import com.google.common.base.Ascii;
import io.dovetail.api.Encoders;
import io.dovetail.api.SafeText;
import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * A result's operators, and where its data was. The names are empty while the master does not know them.
 *
 * @param peakStoredBytes the most that all workers together held of it, with every replica and unfinished write
 * @param localPartitions the partitions that went to the engine's own shuffle
 */
public record ResultInfo(String producerName, List<String> consumerNames, long peakStoredBytes, long localPartitions) {
    public static final ResultInfo NONE = new ResultInfo("", List.of(), 0, 0);

    public static final int LABEL_NAME_LENGTH = 60;
    private static final int SHORT_ID_LENGTH = 8;

    /** The name under which a result is shown everywhere. Its number in the job keeps equal operators apart. */
    public static String label(long number, String producerName, String vertex) {
        String name = producerName.isEmpty()
                ? "vertex " + Ascii.truncate(vertex, SHORT_ID_LENGTH, "")
                : SafeText.clip(producerName, LABEL_NAME_LENGTH);
        return "#" + number + " " + name;
    }

    void writeTo(ByteBuf out) {
        Encoders.writeString(out, producerName);
        Encoders.writeList(out, consumerNames, (name, to) -> Encoders.writeString(to, name));
        out.writeLong(peakStoredBytes).writeLong(localPartitions);
    }

    static ResultInfo read(ByteBuf in) {
        return new ResultInfo(
                Encoders.readString(in), Encoders.readList(in, Encoders::readString), in.readLong(), in.readLong());
    }
}
