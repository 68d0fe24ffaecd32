package io.dovetail.api.block;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

class BlockTest {
    private static final long EPOCH = 0x1234_5678_9ABC_DEF0L;

    private static ByteBuf encode(BlockEncoder encoder, byte[] content) {
        ByteBuf out = Unpooled.buffer(BlockEncoder.capacityFor(content.length));
        encoder.append(out, 3, false, ByteBuffer.wrap(content));
        return out;
    }

    private static byte[] noise() {
        byte[] content = new byte[Block.MAX_CONTENT_BYTES];
        new Random(1).nextBytes(content);
        return content;
    }

    private static byte[] text() {
        return "all work and no play ".repeat(3000).getBytes(UTF_8);
    }

    @Test
    void contentComesBackWhetherOrNotItShrinks() throws IOException {
        for (byte[] content : List.of(text(), noise(), new byte[] {7})) {
            ByteBuf block = encode(new BlockEncoder(EPOCH, 9, Codec.LZ4), content);
            byte[] restored = new byte[content.length];
            Block.decode(block, 0, restored);

            assertThat(Block.isValid(block, 0, EPOCH)).isTrue();
            assertThat(restored).isEqualTo(content);
            assertThat(block.readableBytes()).isLessThanOrEqualTo(Block.HEADER_BYTES + content.length);
        }
    }

    @Test
    void compressionResumesAfterDataThatDoesNotShrink() {
        BlockEncoder encoder = new BlockEncoder(EPOCH, 9, Codec.LZ4);
        byte[] noise = noise();
        IntStream.range(0, 1000).forEach(i -> encode(encoder, noise));

        assertThat(IntStream.range(0, 40)
                        .mapToObj(i -> encode(encoder, text()).readableBytes())
                        .toList())
                .last()
                .matches(bytes -> bytes < 1000);
    }

    @Test
    void everyFlippedBitIsCaught() {
        ByteBuf block = encode(new BlockEncoder(EPOCH, 9, Codec.LZ4), text());
        for (int bit = 0; bit < 8 * block.writerIndex(); bit++) {
            ByteBuf damaged = block.copy();
            damaged.setByte(bit / 8, damaged.getByte(bit / 8) ^ 1 << bit % 8);

            assertThat(Block.isValid(damaged, 0, EPOCH)).as("bit %d", bit).isFalse();
        }
    }

    @Test
    void aBlockThatIsCutShortOrOfAnotherEpochIsCaught() {
        ByteBuf block = encode(new BlockEncoder(EPOCH, 9, Codec.LZ4), text());

        assertThat(Block.isValid(block, 0, EPOCH + 1)).isFalse();
        for (int length = 0; length < block.writerIndex(); length++) {
            assertThat(Block.isValid(block.slice(0, length), 0, EPOCH)).isFalse();
        }
    }

    /** Stored blocks must stay readable, so this layout never changes. */
    @Test
    void theHeaderHasItsDocumentedLayout() {
        ByteBuf block = encode(new BlockEncoder(0, 9, Codec.LZ4), new byte[] {0x55});
        byte[] rest = HexFormat.of().parseHex("00000009" + "00000003" + "00000000" + "00000001" + "00000001" + "55");
        CRC32C crc = new CRC32C();
        crc.update(rest);

        assertThat(block.readInt()).isEqualTo((int) crc.getValue());
        assertThat(ByteBufUtil.getBytes(block)).isEqualTo(rest);
    }
}
