package io.dovetail.api.block;

import com.google.common.base.Suppliers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Supplier;

/** The compression of a block's content. The ids are stored in block headers. */
public enum Codec {
    NONE(0, Verbatim::new),
    LZ4(1, () -> NativeLibraryLoader.load("Lz4Compressor")),
    ZSTD(2, () -> NativeLibraryLoader.load("ZstdCompressor"));

    final int id;

    @SuppressWarnings("ImmutableEnumChecker") // The supplier always returns the same compressor.
    private final Supplier<Compressor> compressor;

    Codec(int id, Supplier<Compressor> loader) {
        this.id = id;
        this.compressor = Suppliers.memoize(loader::get);
    }

    /** Loads the codec's library on first use. */
    public Compressor compressor() {
        return compressor.get();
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
