package io.dovetail.flink.task;

import io.dovetail.api.block.Block;
import io.dovetail.benchmark.TableData;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.apache.flink.runtime.io.network.buffer.BufferPool;
import org.apache.flink.runtime.io.network.buffer.NetworkBufferPool;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/** The time for each record to go into a sort buffer, and to come out. It is in this package to reach that class. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(SubpartitionBuffersBenchmark.RECORDS)
@Warmup(iterations = 2, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
@SuppressWarnings("NullAway.Init") // JMH calls the set-up methods.
public class SubpartitionBuffersBenchmark {
    static final int RECORDS = 100_000;

    private static final int SEGMENT_BYTES = 32 * 1024;

    /** A buffer with room for all records. */
    @State(Scope.Thread)
    public static class Fixture {
        @Param({"16", "1000"})
        public int lanes;

        @Param({"30", "100"})
        public int recordBytes;

        private final ByteBuffer block = ByteBuffer.allocateDirect(Block.MAX_CONTENT_BYTES);
        private NetworkBufferPool memory;
        private BufferPool pool;
        private SubpartitionBuffers buffer;
        private ByteBuffer record;
        private int[] targets;

        @Setup
        public void open() throws IOException {
            int segments = (int) ((long) RECORDS * recordBytes / SEGMENT_BYTES) + 256;
            memory = new NetworkBufferPool(segments, SEGMENT_BYTES);
            pool = memory.createBufferPool(segments, segments);
            buffer = new SubpartitionBuffers(pool, SEGMENT_BYTES, lanes);
            record = ByteBuffer.allocate(recordBytes);
            TableData.fill(record.array(), 0, 0);
            targets = new SplittableRandom(1).ints(RECORDS, 0, lanes).toArray();
        }

        @TearDown
        public void close() {
            buffer.close();
            pool.lazyDestroy();
            memory.destroy();
        }

        void drain(SubpartitionBuffers.Drain target) throws IOException {
            buffer.drain(block, target);
        }

        void fill() {
            for (int lane : targets) {
                if (!buffer.tryAppend(lane, record.clear())) {
                    throw new IllegalStateException("The buffer is full");
                }
            }
        }
    }

    /** Empties the buffer before each call, off the clock. */
    @State(Scope.Thread)
    public static class Empty extends Fixture {
        @Setup(Level.Invocation)
        public void prepare() throws IOException {
            drain((lane, content) -> {});
        }
    }

    /** Fills the buffer before each call, off the clock. */
    @State(Scope.Thread)
    public static class Full extends Fixture {
        @Setup(Level.Invocation)
        public void prepare() {
            fill();
        }
    }

    @Benchmark
    public void append(Empty buffer) {
        buffer.fill();
    }

    @Benchmark
    public void drain(Full buffer, Blackhole sink) throws IOException {
        buffer.drain((lane, content) -> sink.consume(content));
    }
}
