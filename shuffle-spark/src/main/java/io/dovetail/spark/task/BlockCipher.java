package io.dovetail.spark.task;

import io.dovetail.api.block.Block;
import io.dovetail.api.block.BlockEncoder;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import org.apache.spark.serializer.SerializerManager;
import org.jspecify.annotations.Nullable;

/**
 * Applies {@code spark.io.encryption.enabled}. Encrypted bytes do not compress, so the content first becomes a whole
 * block, compressed and with its checksum. That block is encrypted with Spark's key, and stored as the content of
 * another. For one thread.
 */
final class BlockCipher {
    private final SerializerManager spark;
    private final long epoch;
    private final byte[] plain = new byte[BlockEncoder.capacityFor(Block.MAX_CONTENT_BYTES)];

    private BlockCipher(SerializerManager spark, long epoch) {
        this.spark = spark;
        this.epoch = epoch;
    }

    /** Returns null if the application does not encrypt. */
    static @Nullable BlockCipher ifEnabled(SerializerManager spark, long epoch) {
        return spark.encryptionEnabled() ? new BlockCipher(spark, epoch) : null;
    }

    ByteBuffer encrypt(BlockEncoder compressor, int reducer, ByteBuffer content) throws IOException {
        ByteBuf block = Unpooled.wrappedBuffer(plain).clear();
        compressor.append(block, reducer, false, content);
        ByteArrayOutputStream encrypted = new ByteArrayOutputStream();
        try (OutputStream out = spark.wrapForEncryption(encrypted)) {
            out.write(plain, 0, block.writerIndex());
        }
        return ByteBuffer.wrap(encrypted.toByteArray());
    }

    /** Replaces the first {@code length} bytes with the content that they encrypt, and returns its length. */
    int decrypt(byte[] bytes, int length) throws IOException {
        ByteBuf block;
        try (InputStream in = spark.wrapForEncryption(new ByteArrayInputStream(bytes, 0, length))) {
            block = Unpooled.wrappedBuffer(plain, 0, in.readNBytes(plain, 0, plain.length));
        }
        if (!Block.isValid(block, 0, epoch)) {
            throw new IOException("a block has a bad checksum after decryption");
        }
        Block.decode(block, 0, bytes);
        return Block.contentLength(block, 0);
    }
}
