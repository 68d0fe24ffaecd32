package io.dovetail.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.RoaringBitmap;

class EncodersTest {
    @Test
    void sizesKeepAll63Bits() {
        long[] sizes = {0, 1, 127, 128, 5L << 32, Long.MAX_VALUE};
        ByteBuf bytes = Unpooled.buffer();
        Encoders.writeSizes(bytes, sizes);

        assertThat(Encoders.readSizes(bytes)).isEqualTo(sizes);
    }

    @Test
    void aLengthPastTheEndIsRefusedBeforeAllocating() {
        assertThatThrownBy(() -> Encoders.readBytes(Unpooled.buffer().writeInt(Integer.MAX_VALUE)))
                .hasMessageContaining("runs past the end");
    }

    @Test
    void aBitmapPastItsLimitIsRefused() {
        ByteBuf bytes = Unpooled.buffer();
        Encoders.writeBitmap(bytes, RoaringBitmap.bitmapOfRange(0, Encoders.MAX_BITMAP_NUMBERS));
        Encoders.writeBitmap(bytes, RoaringBitmap.bitmapOfRange(0, Encoders.MAX_BITMAP_NUMBERS + 1));
        assertThat(Encoders.readBitmap(bytes).getCardinality()).isEqualTo(Encoders.MAX_BITMAP_NUMBERS);
        assertThatThrownBy(() -> Encoders.readBitmap(bytes)).hasMessageContaining("limited to 16777216 numbers");
    }

    @Test
    void aListOrATextPastItsLimitIsRefused() {
        ByteBuf bytes = Unpooled.buffer();
        Encoders.writeLongs(bytes, Collections.nCopies(Encoders.MAX_LIST_ITEMS + 1, 0L));
        assertThatThrownBy(() -> Encoders.readLongs(bytes.duplicate())).hasMessageContaining("limit of 131072");
        assertThatThrownBy(() -> Encoders.readString(bytes.duplicate())).hasMessageContaining("limit of 65536");
    }

    @Test
    void aPeersTextStaysOnOneLine() {
        ByteBuf bytes = Unpooled.buffer();
        Encoders.writeString(bytes, "full\nERROR forged" + "!".repeat(5000));
        assertThat(Encoders.readLine(bytes)).startsWith("full ERROR").hasSize(2000);
    }

    @Test
    void anAddressThatCannotBePrintedOrDialledIsRefused() {
        for (Endpoint bad : List.of(Endpoint.of("[", 1), Endpoint.of("a.example", 1), new Endpoint("a\n", "::1", 1))) {
            ByteBuf bytes = Unpooled.buffer();
            Encoders.writeEndpoint(bytes, bad);
            assertThatThrownBy(() -> Encoders.readEndpoint(bytes)).hasMessage("an address is malformed");
        }
        ByteBuf name = Unpooled.buffer();
        new WorkerAddress("[", 1).writeTo(name);
        assertThatThrownBy(() -> WorkerAddress.read(name)).hasMessage("an address is malformed");
    }

    @Test
    void aMalformedBitmapIsRefused() {
        ByteBuf bytes = Unpooled.buffer();
        Encoders.writeBytes(bytes, new byte[] {1, 2, 3, 4, 5, 6, 7, 8});

        assertThatThrownBy(() -> Encoders.readBitmap(bytes)).hasMessageContaining("malformed");
    }
}
