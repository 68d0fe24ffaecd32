package io.dovetail.spark.task;

import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import io.dovetail.api.block.Block;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.memory.TaskMemoryManager;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the pieces that span several blocks, of which a reader may get many interleaved. They are kept on the heap as
 * far as the task's memory manager allows, and else in Spark's local directories. One thread at a time uses it.
 */
final class LargePieces extends MemoryConsumer {
    /** This memory is not given back on request, so it must leave most to the task's operators. */
    private static final long MAX_HEAP_BYTES = 32 << 20;

    private record Key(int channel, int reducer) {}

    private final SparkEnv env;
    private final Map<Key, Piece> unfinished = new HashMap<>();
    private @Nullable Piece beingRead;

    LargePieces(TaskMemoryManager manager, SparkEnv env) {
        super(manager, Block.MAX_CONTENT_BYTES, MemoryMode.ON_HEAP);
        this.env = env;
    }

    boolean isEmpty() {
        return unfinished.isEmpty();
    }

    boolean isGathering(int channel, int reducer) {
        return !isEmpty() && unfinished.containsKey(new Key(channel, reducer));
    }

    void add(int channel, int reducer, byte[] bytes, int offset, int length) throws IOException {
        unfinished
                .computeIfAbsent(new Key(channel, reducer), key -> new Piece())
                .add(bytes, offset, length);
    }

    /** The stream is valid until {@link #freeFinished}. */
    InputStream finish(int channel, int reducer) throws IOException {
        beingRead = requireNonNull(unfinished.remove(new Key(channel, reducer)));
        return beingRead.open();
    }

    void freeFinished() throws IOException {
        Piece piece = beingRead;
        beingRead = null;
        if (piece != null) {
            piece.resources.close();
        }
    }

    @Override
    public long spill(long wanted, MemoryConsumer trigger) {
        return 0;
    }

    void close() throws IOException {
        try (Closer all = Closer.create()) {
            all.register(this::freeFinished);
            unfinished.values().forEach(piece -> all.register(piece.resources));
            unfinished.clear();
        }
    }

    private boolean tryToAcquire(int bytes) {
        long granted = getUsed() + bytes <= MAX_HEAP_BYTES ? acquireMemory(bytes) : 0;
        if (granted > 0 && granted < bytes) {
            freeMemory(granted);
        }
        return granted == bytes;
    }

    /** Its start is on the heap, and whatever did not fit there is in a file. */
    private final class Piece {
        final Closer resources = Closer.create();
        private final List<InputStream> parts = new ArrayList<>();
        private @Nullable Path file;
        private @Nullable OutputStream toFile;

        void add(byte[] bytes, int offset, int length) throws IOException {
            if (toFile == null && tryToAcquire(length)) {
                resources.register(() -> freeMemory(length));
                parts.add(new ByteArrayInputStream(Arrays.copyOfRange(bytes, offset, offset + length)));
                return;
            }
            if (toFile == null) {
                Path created = env.blockManager()
                        .diskBlockManager()
                        .createTempLocalBlock()
                        ._2()
                        .toPath();
                file = created;
                resources.register(() -> Files.deleteIfExists(created));
                toFile = resources.register(
                        env.serializerManager().wrapForEncryption(resources.register(Files.newOutputStream(created))));
            }
            toFile.write(bytes, offset, length);
        }

        InputStream open() throws IOException {
            if (file != null) {
                requireNonNull(toFile).close();
                InputStream fromFile = resources.register(
                        new BufferedInputStream(Files.newInputStream(file), Block.MAX_CONTENT_BYTES));
                parts.add(resources.register(env.serializerManager().wrapForEncryption(fromFile)));
            }
            return new SequenceInputStream(Collections.enumeration(parts));
        }
    }
}
