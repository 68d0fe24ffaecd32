package io.dovetail.flink.task;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.flink.runtime.event.AbstractEvent;
import org.apache.flink.runtime.io.network.api.EndOfData;
import org.apache.flink.runtime.io.network.api.EndOfPartitionEvent;
import org.apache.flink.runtime.io.network.api.StopMode;
import org.apache.flink.runtime.io.network.api.serialization.EventSerializer;

/**
 * How a producer ended. The closing events are the same for every subpartition, so they are not stored. The partition
 * is committed with this mark, from which the gate creates them.
 */
enum EndOfPartitionMark {
    /** Flink 1.20's DataSet tasks send no end of data, and their consumers would reject one. */
    NO_END_OF_DATA(0),
    DRAINED(1),
    STOPPED(2);

    static final int END_OF_DATA_BYTES = sizeOf(new EndOfData(StopMode.DRAIN));
    static final int END_OF_PARTITION_BYTES = sizeOf(EndOfPartitionEvent.INSTANCE);

    final int mark;

    EndOfPartitionMark(int mark) {
        this.mark = mark;
    }

    static EndOfPartitionMark of(StopMode mode) {
        return mode == StopMode.DRAIN ? DRAINED : STOPPED;
    }

    static EndOfPartitionMark ofMark(int mark) throws IOException {
        for (EndOfPartitionMark endMark : values()) {
            if (endMark.mark == mark) {
                return endMark;
            }
        }
        throw new IOException("A partition ends with mark " + mark + ", which this version of Dovetail does not know");
    }

    EndOfData endOfData() {
        return new EndOfData(this == DRAINED ? StopMode.DRAIN : StopMode.NO_DRAIN);
    }

    private static int sizeOf(AbstractEvent event) {
        try {
            return EventSerializer.toSerializedEvent(event).remaining();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
