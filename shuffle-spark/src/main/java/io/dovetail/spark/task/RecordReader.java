package io.dovetail.spark.task;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.Tuple2;

/** Deserializes a reader's {@link Pieces}. It never reads a record ahead, since SQL's deserializer reuses its row. */
final class RecordReader implements Iterator<Product2<Object, Object>> {
    private final PieceReader pieces;
    private final SerializerInstance serializer;
    private final boolean canJoinPieces;
    private final ShuffleReadMetricsReporter metrics;
    private final Runnable onEnd;
    private scala.collection.@Nullable Iterator<Tuple2<Object, Object>> records;
    private boolean hasEnded;

    RecordReader(PieceReader pieces, Serializer serializer, ShuffleReadMetricsReporter metrics, Runnable onEnd) {
        this.pieces = pieces;
        this.serializer = serializer.newInstance();
        this.canJoinPieces = serializer.supportsRelocationOfSerializedObjects();
        this.metrics = metrics;
        this.onEnd = onEnd;
    }

    @Override
    public boolean hasNext() {
        while (!hasEnded && (records == null || !records.hasNext())) {
            InputStream piece = pieces.next();
            if (piece == null) {
                hasEnded = true;
                onEnd.run();
            } else {
                records = serializer
                        .deserializeStream(canJoinPieces ? new Joined(piece) : piece)
                        .asKeyValueIterator();
            }
        }
        return !hasEnded;
    }

    @Override
    public Product2<Object, Object> next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        metrics.incRecordsRead(1);
        return requireNonNull(records).next();
    }

    /** A piece and all that follow. Unlike a {@link SequenceInputStream}, it does not fetch them all when it is closed. */
    private final class Joined extends InputStream {
        private @Nullable InputStream piece;

        Joined(InputStream first) {
            piece = first;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            if (length == 0) {
                return 0;
            }
            for (; piece != null; piece = pieces.next()) {
                int count = piece.read(target, offset, length);
                if (count > 0) {
                    return count;
                }
            }
            return -1;
        }
    }
}
