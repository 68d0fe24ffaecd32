package io.dovetail.flink.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.api.block.Block;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.block.CodecThreads;
import io.dovetail.api.net.Transport;
import io.dovetail.api.testkit.NoLeaks;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.core.memory.MemorySegment;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class BlockDecompressorTest {
    private final AtomicLong now = new AtomicLong();
    private final CodecThreads threads = new CodecThreads(2, () -> 1, () -> now.addAndGet(1_000));
    private final BlockDecompressor decompressor = new BlockDecompressor(threads);
    private final Random random = new Random(1);
    private final List<byte[]> contents = new ArrayList<>();
    private final List<Integer> starts = new ArrayList<>();

    @AfterEach
    void stop() {
        threads.close();
    }

    private ByteBuf frameOf(int blocks) {
        BlockEncoder encoder = new BlockEncoder(1, 1, Codec.LZ4);
        ByteBuf frame = Transport.BUFFERS.directBuffer(blocks * BlockEncoder.capacityFor(Block.MAX_CONTENT_BYTES));
        contents.clear();
        starts.clear();
        for (int i = 0; i < blocks; i++) {
            byte[] content = new byte[1_000 + random.nextInt(Block.MAX_CONTENT_BYTES - 1_000)];
            Arrays.fill(content, (byte) random.nextInt());
            contents.add(content);
            starts.add(frame.writerIndex());
            encoder.append(frame, 0, false, ByteBuffer.wrap(content));
        }
        return frame;
    }

    private void assertNext(ByteBuf frame, int block) throws IOException {
        MemorySegment memory = decompressor.next(frame);
        byte[] expected = contents.get(block);
        assertThat(Arrays.mismatch(memory.getArray(), 0, expected.length, expected, 0, expected.length))
                .as("block %d", block)
                .isEqualTo(-1);
        decompressor.recycler.recycle(memory);
    }

    @Test
    void blocksComeInOrderAlsoAfterAFrameThatWasLeftHalfRead() throws IOException {
        for (int round = 0; round < 100; round++) {
            ByteBuf frame = frameOf(1 + random.nextInt(40));
            int read = random.nextBoolean() ? contents.size() : random.nextInt(contents.size());
            for (int block = 0; block < read; block++) {
                assertNext(frame, block);
            }
            decompressor.endFrame();
            frame.release();
        }
    }

    @Test
    void aBlockThatCannotBeDecompressedFailsInItsOwnTurnAndIsNeverSkipped() throws IOException {
        ByteBuf frame = frameOf(20);
        frame.setZero(starts.get(10) + Block.HEADER_BYTES, 8);

        for (int block = 0; block < 10; block++) {
            assertNext(frame, block);
        }
        for (int call = 0; call < 2; call++) {
            assertThatThrownBy(() -> decompressor.next(frame)).hasMessageContaining("not valid LZ4");
        }

        decompressor.endFrame();
        frame.release();
    }
}
