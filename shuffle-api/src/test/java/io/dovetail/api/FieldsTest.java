package io.dovetail.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.junit.jupiter.api.Test;

class FieldsTest {
    @Test
    void sizesKeepAll63Bits() {
        long[] sizes = {0, 1, 127, 128, 5L << 32, Long.MAX_VALUE};
        ByteBuf bytes = Unpooled.buffer();
        Fields.writeSizes(bytes, sizes);

        assertThat(Fields.readSizes(bytes)).isEqualTo(sizes);
    }

    @Test
    void aLengthPastTheEndIsRefusedBeforeMemoryIsTaken() {
        assertThatThrownBy(() -> Fields.readBytes(Unpooled.buffer().writeInt(Integer.MAX_VALUE)))
                .hasMessageContaining("runs past the end");
    }

    @Test
    void aMalformedBitmapIsRefused() {
        ByteBuf bytes = Unpooled.buffer();
        Fields.writeBytes(bytes, new byte[] {1, 2, 3, 4, 5, 6, 7, 8});

        assertThatThrownBy(() -> Fields.readBitmap(bytes)).hasMessageContaining("malformed");
    }
}
