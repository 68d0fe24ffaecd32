package io.dovetail.testing.internal;

import io.dovetail.testing.internal.JobFiles.Event;
import java.util.Arrays;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;

/** Compares each record with what its number says it must be, and posts a {@link Tally} at the end. */
record TallySink(Shape shape, JobFiles jobFiles) implements Sink<byte[]> {
    @Override
    public SinkWriter<byte[]> createWriter(WriterInitContext context) {
        return start(context.getTaskInfo().getIndexOfThisSubtask());
    }

    SinkWriter<byte[]> start(int subtask) {
        jobFiles.report(Event.STARTED, Stage.CONSUMER, subtask);
        return new Writer(subtask);
    }

    private final class Writer implements SinkWriter<byte[]> {
        private final int subtask;
        private final byte[] expected = new byte[shape.recordBytes()];
        private long records;
        private long damaged;
        private long fingerprint;

        Writer(int subtask) {
            this.subtask = subtask;
        }

        // Damage is counted, not thrown: Flink would restart the task, and a clean second attempt would hide it.
        @Override
        public void write(byte[] record, Context context) {
            if (records++ == 0) {
                jobFiles.passHold(Stage.CONSUMER, subtask);
            }
            long number = record.length == expected.length ? Payload.number(record) : -1;
            fingerprint += Payload.scramble(number);
            if (!Arrays.equals(record, Payload.fill(expected, number))) {
                damaged++;
            }
        }

        @Override
        public void flush(boolean endOfInput) {
            if (endOfInput) {
                jobFiles.post(subtask, new Tally(records, damaged, fingerprint));
                jobFiles.report(Event.FINISHED, Stage.CONSUMER, subtask);
            }
        }

        @Override
        public void close() {}
    }
}
