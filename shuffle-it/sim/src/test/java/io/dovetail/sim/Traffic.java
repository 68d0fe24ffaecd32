package io.dovetail.sim;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.Protocol;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts the messages that workers receive and send, by kind. */
final class Traffic {
    private final Multiset<Class<?>> messages = HashMultiset.create();
    private final Map<Class<?>, Long> bytes = new HashMap<>();
    private int largestLeaseBytes;

    void count(Message message) {
        messages.add(message.getClass());
        bytes.merge(message.getClass(), (long) sizeOf(message), Long::sum);
        if (message instanceof Heartbeat heartbeat) {
            for (Lease lease : heartbeat.leases()) {
                largestLeaseBytes =
                        Math.max(largestLeaseBytes, sizeOf(new Heartbeat(List.of(lease), List.of(), List.of())));
            }
        }
    }

    private static int sizeOf(Message message) {
        ByteBuf frame = Protocol.encode(1, message);
        int size = frame.readableBytes();
        frame.release();
        return size;
    }

    void reset() {
        messages.clear();
        bytes.clear();
        largestLeaseBytes = 0;
    }

    long messages(Class<?>... kinds) {
        return Arrays.stream(kinds).mapToLong(messages::count).sum();
    }

    long bytes(Class<?>... kinds) {
        return Arrays.stream(kinds)
                .mapToLong(kind -> bytes.getOrDefault(kind, 0L))
                .sum();
    }

    int largestLeaseBytes() {
        return largestLeaseBytes;
    }
}
