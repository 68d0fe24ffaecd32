package io.dovetail.api.block;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ZstdTest {
    private final Compressor zstd = Codec.ZSTD.compressor();

    @ParameterizedTest
    @ValueSource(ints = {1, 512, 5_000, Block.MAX_CONTENT_BYTES})
    void restoresContentFromAnyKindOfBuffer(int length) throws IOException {
        for (int symbols : new int[] {1, 16, 256}) {
            for (int kinds = 0; kinds < 4; kinds++) {
                assertRoundTrip(noise(length, symbols, kinds), kinds % 2 == 0, kinds / 2 == 0);
            }
        }
    }

    @Test
    void shrinksABlockThatLz4Cannot() throws IOException {
        byte[] content = noise(Block.MAX_CONTENT_BYTES, 64, 1);
        ByteBuf block = encode(Codec.ZSTD, content);
        byte[] restored = new byte[content.length];
        Block.decode(block, 0, restored);

        assertThat(restored).isEqualTo(content);
        assertThat(block.readableBytes()).isLessThan(encode(Codec.LZ4, content).readableBytes() * 4 / 5);
    }

    @Test
    void staysUsableAfterRejectingABadFrame() throws IOException {
        byte[] content = noise(5_000, 16, 1);
        ByteBuffer frame = ByteBuffer.allocate(content.length + Compressor.SLACK_BYTES);
        frame.limit(zstd.compress(ByteBuffer.wrap(content), frame));
        byte[] target = new byte[content.length];

        assertThatIOException().isThrownBy(() -> zstd.decompress(frame, target, target.length - 1));
        assertThatIOException().isThrownBy(() -> zstd.decompress(frame.slice(0, 100), target, target.length));
        assertThatIOException()
                .isThrownBy(() -> zstd.decompress(ByteBuffer.wrap(content), target, target.length))
                .withMessageContaining("not valid Zstandard");
        assertRoundTrip(content, true, true);
    }

    @Test
    void servesManyThreadsAtOnce() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(8);
        try {
            for (Future<Object> done : threads.invokeAll(IntStream.range(0, 200)
                    .<Callable<Object>>mapToObj(seed -> () -> {
                        assertRoundTrip(noise(30_000, 16, seed), false, false);
                        return seed;
                    })
                    .toList())) {
                done.get();
            }
        } finally {
            threads.shutdown();
        }
    }

    private void assertRoundTrip(byte[] content, boolean directSource, boolean directTarget) throws IOException {
        ByteBuffer source = offsetBuffer(content.length, directSource).put(3, content);
        ByteBuffer frame = offsetBuffer(content.length + Compressor.SLACK_BYTES, directTarget);
        frame.limit(3 + zstd.compress(source, frame));
        byte[] restored = new byte[content.length];

        assertThat(zstd.decompress(frame, restored, restored.length)).isEqualTo(content.length);
        assertThat(restored).isEqualTo(content);
        assertThat(source.position()).isEqualTo(3);
        assertThat(frame.position()).isEqualTo(3);
    }

    private static ByteBuffer offsetBuffer(int length, boolean direct) {
        return (direct ? ByteBuffer.allocateDirect(3 + length) : ByteBuffer.allocate(3 + length)).position(3);
    }

    private static ByteBuf encode(Codec codec, byte[] content) {
        ByteBuf block = Unpooled.wrappedBuffer(new byte[BlockEncoder.capacityFor(content.length)])
                .clear();
        new BlockEncoder(1, 0, codec).append(block, 0, false, ByteBuffer.wrap(content));
        return block;
    }

    private static byte[] noise(int length, int symbols, int seed) {
        Random random = new Random(seed);
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) random.nextInt(symbols);
        }
        return bytes;
    }
}
