package io.dovetail.api.block.natives;

import io.dovetail.api.block.Compressor;
import java.io.IOException;
import java.nio.ByteBuffer;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import org.slf4j.LoggerFactory;

/** Compresses in LZ4's block format. */
public final class Lz4Compressor implements Compressor {
    private final LZ4Compressor compressor;
    private final LZ4SafeDecompressor decompressor;

    public Lz4Compressor() {
        LZ4Factory factory;
        try {
            factory = LZ4Factory.nativeInstance();
        } catch (LinkageError | AssertionError | UnsupportedOperationException e) {
            LoggerFactory.getLogger(Lz4Compressor.class)
                    .warn("Native LZ4 did not load, so the slower Java one is used. Is java.io.tmpdir noexec?", e);
            factory = LZ4Factory.safeInstance();
        }
        compressor = factory.fastCompressor();
        decompressor = factory.safeDecompressor();
    }

    @Override
    public int compress(ByteBuffer source, ByteBuffer target) {
        return compressor.compress(
                source, source.position(), source.remaining(), target, target.position(), target.remaining());
    }

    @Override
    public int decompress(ByteBuffer source, byte[] target, int limit) throws IOException {
        try {
            return decompressor.decompress(
                    source, source.position(), source.remaining(), ByteBuffer.wrap(target), 0, limit);
        } catch (LZ4Exception e) {
            throw new IOException("a block is not valid LZ4: " + e.getMessage());
        }
    }
}
