package io.dovetail.api.block;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParallelEncoderTest {
    private static final long EPOCH = 7;

    private final AtomicLong now = new AtomicLong();
    private double idleCores = 1;
    private final CodecThreads threads = new CodecThreads(3, () -> idleCores, now::get);

    @AfterEach
    void stop() {
        threads.close();
    }

    private boolean areThreadsAvailableWith(double idle) {
        idleCores = idle;
        now.addAndGet(1_000);
        return threads.areAvailable();
    }

    @Test
    void threadsStartOnlyWithAnIdleCoreAndStopOnABusyMachine() {
        assertThat(Stream.of(0.3, 0.9, 0.3, 0.05, 0.3).map(this::areThreadsAvailableWith))
                .containsExactly(false, true, true, false, false);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void blocksKeepTheirOrderAndContentWhileThreadsComeAndGo(int seed) throws IOException {
        Random random = new Random(seed);
        ByteBuf blocks = Unpooled.buffer();
        ParallelEncoder parallel = new ParallelEncoder(
                new BlockEncoder(EPOCH, 1, Codec.LZ4),
                threads,
                length -> blocks.ensureWritable(BlockEncoder.capacityFor(length)));
        List<byte[]> contents = new ArrayList<>();
        ByteBuffer reused = ByteBuffer.allocateDirect(Block.MAX_CONTENT_BYTES);
        int submitted = 0;
        for (int i = 0; i < 300; i++) {
            areThreadsAvailableWith(random.nextInt(30));
            byte[] content = new byte[1 + random.nextInt(Block.MAX_CONTENT_BYTES)];
            random.nextBytes(content);
            Arrays.fill(content, 0, random.nextInt(content.length), (byte) i);
            contents.add(content);
            parallel.append(i, i % 7 == 0, reused.clear().put(content).flip());
            submitted += parallel.hasPending() ? 1 : 0;
        }
        parallel.flush();

        assertThat(submitted).isBetween(200, 299);
        int at = 0;
        for (int i = 0; i < contents.size(); i++, at += Block.length(blocks, at)) {
            byte[] restored = new byte[Block.contentLength(blocks, at)];
            Block.decode(blocks, at, restored);
            assertThat(Block.isValid(blocks, at, EPOCH)).isTrue();
            assertThat(List.of(Block.number(blocks, at), Block.subpartition(blocks, at)))
                    .containsOnly(i);
            assertThat(Block.isEvent(blocks, at)).isEqualTo(i % 7 == 0);
            assertThat(Arrays.equals(restored, contents.get(i)))
                    .as("block %d", i)
                    .isTrue();
        }
        assertThat(at).isEqualTo(blocks.writerIndex());
    }
}
