package io.dovetail.testing.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Arrays;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shows that the check which the other tests rely on can fail. */
class SelfCheckingJobTest {
    private static final Shape SHAPE = Shape.of(2, 2, 2);

    @TempDir
    Path directory;

    @Test
    void acceptsEveryRecordOnceAndCountsASecondAttempt() throws Exception {
        SelfCheckingJob job = new SelfCheckingJob(directory, SHAPE);
        consume(job, 0, record(3), record(0));
        consume(job, 1, record(1), record(2));
        consume(job, 1, record(2), record(1));
        job.verify();
        assertThat(job.attempts(Stage.CONSUMER)).isEqualTo(3);
        assertThat(job.reruns(Stage.CONSUMER)).isEqualTo(1);
        assertThat(job.finished(Stage.CONSUMER)).isEqualTo(2);
    }

    @Test
    void noticesLostDoubledAndCutRecords() throws Exception {
        assertWrong(record(1));
        assertWrong(record(1), record(2), record(2));
        assertWrong(record(1), record(1));
        assertWrong(record(0), record(3));
        assertWrong(record(1), Arrays.copyOf(record(2), 99));
    }

    @Test
    void noticesAFlippedBitInAnyByte() throws Exception {
        for (int at = 0; at < SHAPE.recordBytes(); at++) {
            byte[] damaged = record(2);
            damaged[at] ^= 1;
            assertWrong(record(1), damaged);
        }
    }

    @Test
    void noticesAConsumerThatNeverFinishedOrMissedABroadcast() throws Exception {
        SelfCheckingJob job = new SelfCheckingJob(directory, SHAPE.withExchange(Shape.Exchange.BROADCAST));
        consume(job, 0, record(0), record(1), record(2), record(3));
        assertThatThrownBy(job::verify).hasMessageContaining("1 consumers finished");
        consume(job, 1);
        assertThatThrownBy(job::verify).hasMessageContaining("Wrong answer");
    }

    private void assertWrong(byte[]... secondConsumer) throws Exception {
        SelfCheckingJob job = new SelfCheckingJob(directory, SHAPE);
        consume(job, 0, record(0), record(3));
        consume(job, 1, secondConsumer);
        assertThatThrownBy(job::verify).hasMessageContaining("Wrong answer");
    }

    private static void consume(SelfCheckingJob job, int subtask, byte[]... records) throws Exception {
        SinkWriter<byte[]> writer = new TallySink(job.shape(), job.jobFiles()).start(subtask);
        for (byte[] record : records) {
            writer.write(record, null);
        }
        writer.flush(true);
    }

    private static byte[] record(long number) {
        return Payload.fill(new byte[SHAPE.recordBytes()], number);
    }
}
