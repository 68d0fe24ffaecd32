package io.dovetail.spark.task;

import io.dovetail.spark.compat.ScalaTypes;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;

/** Serializes records into {@link Pieces}. For the task's thread. */
interface RecordWriter {
    /** Serializes the record before it returns, since Spark reuses the objects. */
    void write(int reducer, Object key, Object value) throws IOException;

    /** Ends all open pieces. More records may follow. */
    void flush() throws IOException;

    /** Frees the serializer's resources, after a last {@link #flush}. */
    default void finish() {}

    static RecordWriter of(Serializer serializer, ReducerBuffers buffers) {
        return serializer.supportsRelocationOfSerializedObjects()
                ? new Relocating(serializer.newInstance(), buffers)
                : new StreamPerReducer(serializer.newInstance(), buffers);
    }

    private static void serialize(SerializationStream stream, Object key, Object value) {
        stream.writeKey(key, ScalaTypes.ANY);
        stream.writeValue(value, ScalaTypes.ANY);
    }

    /** For a serializer whose records can be reordered as bytes, as SQL's and Kryo's can. One stream serves all. */
    final class Relocating implements RecordWriter {
        private final PieceOutput piece;
        private final SerializationStream stream;

        Relocating(SerializerInstance serializer, ReducerBuffers buffers) {
            piece = new PieceOutput(buffers);
            stream = serializer.serializeStream(piece);
        }

        @Override
        public void write(int reducer, Object key, Object value) throws IOException {
            piece.start(reducer);
            serialize(stream, key, value);
            stream.flush();
            piece.end(true);
        }

        @Override
        public void flush() {}

        @Override
        public void finish() {
            stream.close();
        }
    }

    /** For any other serializer, such as Java's. Each piece is a whole stream. */
    final class StreamPerReducer implements RecordWriter {
        /** Leaves room for the last record, and for what the serializer still buffers. */
        private static final int FULL_BYTES = Pieces.MAX_BYTES * 7 / 8;

        private record Open(PieceOutput piece, SerializationStream stream) {}

        private final SerializerInstance serializer;
        private final ReducerBuffers buffers;
        private final Map<Integer, Open> byReducer = new HashMap<>();
        private final Deque<PieceOutput> spare = new ArrayDeque<>();

        StreamPerReducer(SerializerInstance serializer, ReducerBuffers buffers) {
            this.serializer = serializer;
            this.buffers = buffers;
        }

        @Override
        public void write(int reducer, Object key, Object value) throws IOException {
            Open open = byReducer.computeIfAbsent(reducer, this::open);
            serialize(open.stream, key, value);
            if (open.piece.hasAtLeast(FULL_BYTES)) {
                byReducer.remove(reducer);
                end(open);
            }
        }

        private Open open(int reducer) {
            PieceOutput piece = spare.isEmpty() ? new PieceOutput(buffers) : spare.pop();
            piece.start(reducer);
            return new Open(piece, serializer.serializeStream(piece));
        }

        private void end(Open open) throws IOException {
            open.stream.close();
            open.piece.end(false);
            spare.push(open.piece);
        }

        @Override
        public void flush() throws IOException {
            for (Open open : byReducer.values()) {
                end(open);
            }
            byReducer.clear();
        }
    }
}
