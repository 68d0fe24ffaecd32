package io.dovetail.api.block;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A stateless, thread-safe codec. It uses buffers from position to limit, and moves neither. */
public interface Compressor {
    /** The bytes that the target needs beyond the source's length, since compression can enlarge content. */
    int SLACK_BYTES = 1024;

    /** Returns the compressed length. */
    int compress(ByteBuffer source, ByteBuffer target);

    /** Writes at most {@code limit} bytes, and returns the content's length. */
    int decompress(ByteBuffer source, byte[] target, int limit) throws IOException;
}
