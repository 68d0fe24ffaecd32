package io.dovetail.api.block;

import java.io.IOException;
import java.nio.ByteBuffer;

/** A stateless codec, safe for many threads. Buffers are used from position to limit, and neither is moved. */
public interface Compressor {
    /** Room that the target needs beyond the source's length, for content that grows. */
    int SLACK_BYTES = 1024;

    /** Returns the compressed length. */
    int compress(ByteBuffer source, ByteBuffer target);

    /** Writes at most {@code limit} bytes, and returns the content's length. */
    int decompress(ByteBuffer source, byte[] target, int limit) throws IOException;
}
