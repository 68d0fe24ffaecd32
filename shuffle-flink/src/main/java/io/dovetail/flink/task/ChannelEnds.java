package io.dovetail.flink.task;

import java.util.BitSet;
import org.apache.flink.runtime.io.PullingAsyncDataInput.EndOfDataStatus;
import org.apache.flink.runtime.io.network.api.EndOfData;
import org.apache.flink.runtime.io.network.api.EndOfPartitionEvent;
import org.apache.flink.runtime.io.network.api.StopMode;
import org.apache.flink.runtime.io.network.partition.consumer.BufferOrEvent;

/** Follows the closing events that a gate hands to its task, whichever shuffle they come from. Safe for all threads. */
final class ChannelEnds {
    private final int channels;
    private final BitSet ended = new BitSet();
    private int endsOfData;
    private int endsOfPartition;
    private boolean stopped;

    ChannelEnds(int channels) {
        this.channels = channels;
    }

    /** Returns whether every channel has ended. */
    synchronized boolean onEvent(BufferOrEvent event) {
        if (event.getEvent() instanceof EndOfData end) {
            endsOfData++;
            stopped |= end.getStopMode() == StopMode.NO_DRAIN;
        } else if (event.getEvent() instanceof EndOfPartitionEvent) {
            endsOfPartition++;
            ended.set(event.getChannelInfo().getInputChannelIdx());
        }
        return endsOfPartition == channels;
    }

    synchronized boolean hasEnded(int channel) {
        return ended.get(channel);
    }

    synchronized EndOfDataStatus endOfDataStatus() {
        if (endsOfData < channels) {
            return EndOfDataStatus.NOT_END_OF_DATA;
        }
        return stopped ? EndOfDataStatus.STOPPED : EndOfDataStatus.DRAINED;
    }
}
