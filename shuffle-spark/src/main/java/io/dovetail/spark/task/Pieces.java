package io.dovetail.spark.task;

import io.dovetail.api.block.Block;

/**
 * The layout of a block's content. A <i>piece</i> is a sequence of whole records for one reducer that can be
 * deserialized alone, since a reader gets the blocks of many maps and reducers interleaved. A piece is one block, or,
 * if it has a large record, several.
 *
 * <pre>
 *  0  byte  1 if the reducer's next block continues the piece, else 0
 *  1  the serializer's bytes
 * </pre>
 */
final class Pieces {
    static final byte ENDS = 0;
    static final byte CONTINUES = 1;
    static final int HEADER_BYTES = 1;

    /** The serializer's bytes in one block. The rest is for the header and for {@link BlockCipher}. */
    static final int MAX_BYTES = Block.MAX_CONTENT_BYTES - 128;

    private Pieces() {}
}
