package io.dovetail.flink;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import io.dovetail.api.testkit.NoLeaks;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.runtime.event.AbstractEvent;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.io.PullingAsyncDataInput;
import org.apache.flink.runtime.io.network.api.CancelCheckpointMarker;
import org.apache.flink.runtime.io.network.api.EndOfData;
import org.apache.flink.runtime.io.network.api.EndOfPartitionEvent;
import org.apache.flink.runtime.io.network.api.StopMode;
import org.apache.flink.runtime.io.network.api.serialization.EventSerializer;
import org.apache.flink.runtime.io.network.partition.ResultPartition;
import org.apache.flink.runtime.io.network.partition.consumer.BufferOrEvent;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Any sequence of records and events comes back the same through writer, worker and gate. A seed replays its case. */
@ExtendWith(NoLeaks.class)
class RoundTripTest {
    private static final int TO_ALL = -1;

    /** One rig has the least memory that a writer can have, and two replicas. The other has ample memory. */
    private static PluginRig tight;

    private static PluginRig roomy;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        tight = new PluginRig(Files.createDirectory(directory.resolve("tight")), 3, 2, 8);
        roomy = new PluginRig(Files.createDirectory(directory.resolve("roomy")), 2, 1, 256);
    }

    @AfterAll
    static void stop() throws IOException {
        tight.close();
        roomy.close();
    }

    static IntStream seeds() {
        return IntStream.range(0, 60);
    }

    /** A record, or an event if it has no body. */
    private record Element(int subpartition, int serial, int bodyBytes, long bodyHash) {
        static Element event(int serial) {
            return new Element(TO_ALL, serial, -1, 0);
        }

        static Element of(ByteBuffer record) {
            int subpartition = record.getInt();
            int serial = record.getInt();
            return new Element(
                    subpartition,
                    serial,
                    record.remaining(),
                    Hashing.murmur3_128().hashBytes(record).asLong());
        }
    }

    private record Written(ShuffleDescriptor descriptor, List<Element> elements, boolean endOfData) {}

    @ParameterizedTest
    @MethodSource("seeds")
    void whatWasWrittenIsRead(int seed) throws Exception {
        Random random = new Random(new SplittableRandom(seed).nextLong());
        PluginRig rig = random.nextBoolean() ? tight : roomy;
        int subpartitions = 1 + random.nextInt(List.of(1, 4, 40, 3000).get(random.nextInt(4)));
        List<Written> partitions = new ArrayList<>();
        for (int index = random.nextInt(4); index >= 0; index--) {
            partitions.add(write(rig.produce(index, subpartitions), random));
        }

        read(rig, partitions, 0, subpartitions - 1);
        for (int consumer = 0; consumer < 3; consumer++) {
            int first = random.nextInt(subpartitions);
            read(rig, partitions, first, random.nextBoolean() ? first : random.nextInt(first, subpartitions));
        }

        partitions.forEach(partition -> rig.master.releasePartitionExternally(partition.descriptor));
        rig.awaitEmptyWorkers();
    }

    private static Written write(PluginRig.Producer producer, Random random) throws IOException {
        ResultPartition writer = producer.writer();
        long[] sizes = new long[writer.getNumberOfSubpartitions()];
        List<Element> elements = new ArrayList<>();
        int count = random.nextInt(List.of(1, 30, 3000).get(random.nextInt(3)));
        int rarity = List.of(10, 300, 100_000).get(random.nextInt(3));
        for (int serial = 0; serial < count; serial++) {
            int subpartition = random.nextInt(rarity) < 2 ? TO_ALL : random.nextInt(sizes.length);
            int bytes;
            if (subpartition == TO_ALL && random.nextBoolean()) {
                AbstractEvent event = new CancelCheckpointMarker(serial);
                bytes = EventSerializer.toSerializedEvent(event).remaining();
                elements.add(Element.event(serial));
                writer.broadcastEvent(event, false);
            } else {
                ByteBuffer record = record(subpartition, serial, random);
                bytes = record.remaining();
                elements.add(Element.of(record.duplicate().position(Integer.BYTES)));
                if (subpartition == TO_ALL) {
                    writer.broadcastRecord(record);
                } else {
                    writer.emitRecord(record, subpartition);
                }
                // Flink reuses the buffer at once.
                Arrays.fill(record.array(), (byte) 0x5A);
            }
            Arrays.setAll(sizes, i -> sizes[i] + (subpartition == TO_ALL || subpartition == i ? bytes : 0));
        }

        boolean endOfData = random.nextInt(4) > 0;
        if (endOfData) {
            writer.notifyEndOfData(StopMode.DRAIN);
        }
        writer.finish();
        writer.close();
        int closingBytes =
                EventSerializer.toSerializedEvent(EndOfPartitionEvent.INSTANCE).remaining()
                        + (endOfData
                                ? EventSerializer.toSerializedEvent(new EndOfData(StopMode.DRAIN))
                                        .remaining()
                                : 0);
        Arrays.setAll(sizes, i -> sizes[i] + closingBytes);
        assertThat(writer.getResultPartitionBytes().createSnapshot().getSubpartitionBytes())
                .isEqualTo(sizes);
        return new Written(producer.descriptor(), elements, endOfData);
    }

    /** Mostly small; some end near a block's edge, and some are larger than all of the writer's memory. */
    private static ByteBuffer record(int subpartition, int serial, Random random) {
        int kind = random.nextInt(400);
        int bodyBytes =
                kind == 0 ? random.nextInt(700_000) : kind < 4 ? 65_536 - random.nextInt(24) : random.nextInt(300);
        byte[] body = new byte[bodyBytes];
        if (random.nextBoolean()) {
            random.nextBytes(body);
        }
        return ByteBuffer.allocate(12 + bodyBytes)
                .putInt(8 + bodyBytes)
                .putInt(subpartition)
                .putInt(serial)
                .put(body)
                .flip();
    }

    private static void read(PluginRig rig, List<Written> partitions, int first, int last) throws Exception {
        List<ChannelLog> channels =
                Stream.generate(ChannelLog::new).limit(partitions.size()).toList();
        List<ShuffleDescriptor> descriptors =
                partitions.stream().map(Written::descriptor).toList();
        IndexedInputGate gate = rig.consume(ExecutionAttemptID.randomId(), descriptors, first, last);
        while (!gate.isFinished()) {
            Optional<BufferOrEvent> next = gate.pollNext();
            if (next.isEmpty()) {
                gate.getAvailableFuture().get(1, TimeUnit.MINUTES);
            } else {
                channels.get(next.get().getChannelInfo().getInputChannelIdx()).add(next.get());
                assertThat(gate.isFinished() && next.get().moreAvailable()).isFalse();
            }
        }
        assertThat(gate.getAvailableFuture()).isDone();
        assertThat(gate.hasReceivedEndOfData() == PullingAsyncDataInput.EndOfDataStatus.DRAINED)
                .isEqualTo(partitions.stream().allMatch(Written::endOfData));
        gate.close();

        for (int i = 0; i < partitions.size(); i++) {
            List<Element> expected = partitions.get(i).elements.stream()
                    .filter(each ->
                            each.subpartition == TO_ALL || (each.subpartition >= first && each.subpartition <= last))
                    .toList();
            assertThat(inComparableOrder(channels.get(i).elements)).isEqualTo(inComparableOrder(expected));
            assertThat(channels.get(i).ends)
                    .isEqualTo(
                            partitions.get(i).endOfData
                                    ? List.of(EndOfData.class, EndOfPartitionEvent.class)
                                    : List.of(EndOfPartitionEvent.class));
        }
    }

    /** Records of different subpartitions may pass each other, but none may pass its own kind or a broadcast. */
    private static List<Element> inComparableOrder(List<Element> elements) {
        List<Element> ordered = new ArrayList<>(elements);
        int from = 0;
        for (int i = 0; i <= ordered.size(); i++) {
            if (i == ordered.size() || ordered.get(i).subpartition == TO_ALL) {
                ordered.subList(from, i).sort(Comparator.comparingInt(Element::subpartition));
                from = i + 1;
            }
        }
        return ordered;
    }

    /** Cuts one channel's buffers into records, as Flink's deserializer does. */
    private static final class ChannelLog {
        final List<Element> elements = new ArrayList<>();
        final List<Class<?>> ends = new ArrayList<>();
        private final ByteBuf pending = Unpooled.buffer();

        void add(BufferOrEvent next) {
            if (next.isBuffer()) {
                assertThat(ends).as("data after the end").isEmpty();
                pending.writeBytes(next.getBuffer().getNioBufferReadable());
                next.getBuffer().recycleBuffer();
                while (pending.isReadable(4) && pending.isReadable(4 + pending.getInt(pending.readerIndex()))) {
                    elements.add(Element.of(pending.readSlice(pending.readInt()).nioBuffer()));
                }
                pending.discardSomeReadBytes();
                return;
            }
            assertThat(pending.isReadable()).as("an event inside a record").isFalse();
            if (next.getEvent() instanceof CancelCheckpointMarker marker) {
                elements.add(Element.event((int) marker.getCheckpointId()));
            } else {
                ends.add(next.getEvent().getClass());
            }
        }
    }
}
