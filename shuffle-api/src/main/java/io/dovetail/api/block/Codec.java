package io.dovetail.api.block;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Supplier;

/** How a block's content is stored. */
public enum Codec {
    NONE(0),
    LZ4(1),
    ZSTD(2);

    private static final Compressor VERBATIM = new Verbatim();
    private static final Supplier<Compressor> LZ4_LIBRARY =
            Suppliers.memoize(() -> NativeLibraryLoader.load("Lz4Compressor"));
    private static final Supplier<Compressor> ZSTD_LIBRARY =
            Suppliers.memoize(() -> NativeLibraryLoader.load("ZstdCompressor"));

    private final int id;

    Codec(int id) {
        this.id = id;
    }

    int id() {
        return id;
    }

    /** Loads the codec's library on first use. */
    public Compressor compressor() {
        return switch (this) {
            case NONE -> VERBATIM;
            case LZ4 -> LZ4_LIBRARY.get();
            case ZSTD -> ZSTD_LIBRARY.get();
        };
    }

    public static Codec of(int id) throws IOException {
        for (Codec codec : values()) {
            if (codec.id == id) {
                return codec;
            }
        }
        throw new IOException("a block uses codec " + id + ", which this version of Dovetail does not know");
    }

    private static final class Verbatim implements Compressor {
        @Override
        public int compress(ByteBuffer source, ByteBuffer target) {
            target.put(target.position(), source, source.position(), source.remaining());
            return source.remaining();
        }

        @Override
        public int decompress(ByteBuffer source, byte[] target, int limit) {
            source.get(source.position(), target, 0, Math.min(limit, source.remaining()));
            return source.remaining();
        }
    }
}
