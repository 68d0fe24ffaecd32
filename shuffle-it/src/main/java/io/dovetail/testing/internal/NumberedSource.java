package io.dovetail.testing.internal;

import io.dovetail.testing.internal.JobFiles.Event;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SupportsBatchSnapshot;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.jspecify.annotations.Nullable;

/**
 * Emits the records numbered from 0, an equal range of them in each subtask. A reader works out its own range, so the
 * coordinator has no state, and the source suits batch jobs only: a streaming job would not resume from a checkpoint.
 */
record NumberedSource(Shape shape, JobFiles jobFiles) implements Source<byte[], SourceSplit, String> {
    @Override
    public Boundedness getBoundedness() {
        return Boundedness.BOUNDED;
    }

    @Override
    public SourceReader<byte[], SourceSplit> createReader(SourceReaderContext context) {
        return new Reader(context.getIndexOfSubtask());
    }

    @Override
    public SplitEnumerator<SourceSplit, String> createEnumerator(SplitEnumeratorContext<SourceSplit> context) {
        return new IdleCoordinator();
    }

    @Override
    public SplitEnumerator<SourceSplit, String> restoreEnumerator(
            SplitEnumeratorContext<SourceSplit> context, String state) {
        return new IdleCoordinator();
    }

    @Override
    public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
        return new Stateless<>(() -> "never assigned");
    }

    @Override
    public SimpleVersionedSerializer<String> getEnumeratorCheckpointSerializer() {
        return new Stateless<>("");
    }

    private final class Reader implements SourceReader<byte[], SourceSplit> {
        private final int subtask;
        private final long halfway;
        private final long end;
        private final byte[] record = new byte[shape.recordBytes()];
        private long number;

        Reader(int subtask) {
            this.subtask = subtask;
            this.number = subtask * shape.recordsEach();
            this.halfway = number + shape.recordsEach() / 2;
            this.end = number + shape.recordsEach();
        }

        @Override
        public void start() {
            jobFiles.report(Event.STARTED, Stage.PRODUCER, subtask);
        }

        @Override
        public InputStatus pollNext(ReaderOutput<byte[]> output) {
            if (number == halfway) {
                jobFiles.passHold(Stage.PRODUCER, subtask);
            }
            if (number < end) {
                // The array can be reused, because the exchange that follows serializes it at once.
                output.collect(Payload.fill(record, number++));
                return InputStatus.MORE_AVAILABLE;
            }
            jobFiles.report(Event.FINISHED, Stage.PRODUCER, subtask);
            return InputStatus.END_OF_INPUT;
        }

        @Override
        public CompletableFuture<Void> isAvailable() {
            return CompletableFuture.allOf();
        }

        @Override
        public List<SourceSplit> snapshotState(long checkpointId) {
            return List.of();
        }

        @Override
        public void addSplits(List<SourceSplit> splits) {}

        @Override
        public void notifyNoMoreSplits() {}

        @Override
        public void close() {}
    }

    /** Without the marker interface, Flink's job recovery runs a partly finished source again from its start. */
    private static final class IdleCoordinator implements SplitEnumerator<SourceSplit, String>, SupportsBatchSnapshot {
        @Override
        public void start() {}

        @Override
        public void addReader(int subtask) {}

        @Override
        public void handleSplitRequest(int subtask, @Nullable String host) {}

        @Override
        public void addSplitsBack(List<SourceSplit> splits, int subtask) {}

        @Override
        public String snapshotState(long checkpointId) {
            return "";
        }

        @Override
        public void close() {}
    }

    private record Stateless<T>(T only) implements SimpleVersionedSerializer<T> {
        @Override
        public int getVersion() {
            return 0;
        }

        @Override
        public byte[] serialize(T value) {
            return new byte[0];
        }

        @Override
        public T deserialize(int version, byte[] serialized) {
            return only;
        }
    }
}
