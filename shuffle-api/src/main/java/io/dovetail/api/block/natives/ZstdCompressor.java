package io.dovetail.api.block.natives;

import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import io.dovetail.api.block.Block;
import io.dovetail.api.block.Compressor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;

/** Writes one Zstandard frame a block. Contexts are costly and hold native memory, so all threads share a pool. */
public final class ZstdCompressor implements Compressor {
    /** On blocks this small, higher levels save a few percent for much more time. */
    private static final int LEVEL = 1;

    /** A context takes under 1 MB. More than this many exist only while that many threads are inside a call. */
    private static final int MAX_IDLE_CONTEXTS = 64;

    private final BlockingDeque<Context> idle = new LinkedBlockingDeque<>(MAX_IDLE_CONTEXTS);

    public ZstdCompressor() {
        try {
            giveBack(new Context());
        } catch (LinkageError e) {
            throw new IllegalStateException(
                    "Zstandard did not load. It needs Linux on x86-64 or arm64, or macOS on arm64, and a"
                            + " java.io.tmpdir that is not noexec. Elsewhere, set dovetail.compression to lz4.",
                    e);
        }
    }

    @Override
    public int compress(ByteBuffer source, ByteBuffer target) {
        Context context = take();
        try {
            source.get(source.position(), context.content, 0, source.remaining());
            byte[] frame = context.frame;
            int length = context.compressor.compressByteArray(
                    frame, 0, frame.length, context.content, 0, source.remaining());
            target.put(target.position(), frame, 0, length);
            return length;
        } finally {
            giveBack(context);
        }
    }

    @Override
    public int decompress(ByteBuffer source, byte[] target, int limit) throws IOException {
        Context context = take();
        try {
            source.get(source.position(), context.frame, 0, source.remaining());
            return context.decompressor.decompressByteArray(target, 0, limit, context.frame, 0, source.remaining());
        } catch (ZstdException e) {
            throw new IOException("a block is not valid Zstandard: " + e.getMessage());
        } finally {
            giveBack(context);
        }
    }

    private Context take() {
        Context context = idle.pollFirst();
        return context != null ? context : new Context();
    }

    private void giveBack(Context context) {
        if (!idle.offerFirst(context)) {
            context.compressor.close();
            context.decompressor.close();
        }
    }

    /** The library cannot mix direct and heap buffers, so bytes pass through arrays. Copying them costs little. */
    private static final class Context {
        private final ZstdCompressCtx compressor = new ZstdCompressCtx().setLevel(LEVEL);
        private final ZstdDecompressCtx decompressor = new ZstdDecompressCtx();
        private final byte[] content = new byte[Block.MAX_CONTENT_BYTES];
        private final byte[] frame = new byte[Block.MAX_CONTENT_BYTES + SLACK_BYTES];
    }
}
