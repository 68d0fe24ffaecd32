package io.dovetail.api.wire;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LookupMessages.Describe;
import io.dovetail.api.wire.LookupMessages.DescribeResponse;
import io.dovetail.api.wire.LookupMessages.Description;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

class MalformedMessagesTest {
    private static void assertRefused(Message message, String why) {
        ByteBuf body = Protocol.encode(1, message).skipBytes(Protocol.HEADER_BYTES);
        assertThatThrownBy(() -> MessageType.decode(MessageType.of(message).code, body))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining(why);
    }

    private static DescribeResponse described(int... packed) {
        PartitionSpec spec = new PartitionSpec(0, 1, 2, new byte[0]);
        return new DescribeResponse(List.of(new Description(1, spec, Bytes.toArray(Ints.asList(packed)))));
    }

    @Test
    void sizesMustFitTheirPartition() {
        assertRefused(described(1), "1 sizes do not fit 2 subpartitions");
        assertRefused(described(1, 1, -1), "cut short");
        assertRefused(described(1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 1), "too large");
    }

    @Test
    void aSmallRequestCannotAskForMuchWork() {
        Lease lease = new Lease(
                1, 0, 1, 1000, true, LivePartitions.all(), List.of(), JobWorkerList.UNCHANGED, 1, new RoaringBitmap());
        assertRefused(new Heartbeat(Collections.nCopies(65, lease), List.of(), List.of()), "64 leases of one epoch");
        assertRefused(new Heartbeat(Collections.nCopies(16_385, lease), List.of(), List.of()), "16384 leases");
        assertRefused(new GetSizes(1, RoaringBitmap.bitmapOfRange(0, 2 << 20)), "measured at a time");

        Selection two = new Selection(RoaringBitmap.bitmapOf(1, 2), 0, 0);
        assertThatThrownBy(() -> new Read(1, Mode.FAST, List.of(two, two), Map.of()))
                .hasMessageContaining("twice");
        assertThatThrownBy(() -> new Read(1, Mode.SO_FAR, List.of(two), Map.of()))
                .hasMessageContaining("one partition");
    }

    @Test
    void anAnswerPastTheLimitIsNotBuilt() {
        Message large = new Describe(Collections.nCopies(Protocol.MAX_MESSAGE_BYTES / Long.BYTES, 0L), 0);
        assertThatThrownBy(() -> Protocol.encode(1, large)).hasMessageContaining("past the limit");
    }
}
