package io.dovetail.jmh;

import io.dovetail.api.block.Block;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.benchmark.TableData;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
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

/** The time to make and to open one block, with its checksum. Blocks differ, so that no branch is learnt by heart. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(BlockBenchmark.BLOCKS)
@Warmup(iterations = 2, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 3, time = 400, timeUnit = TimeUnit.MILLISECONDS)
@Fork(1)
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls the set-up method.
public class BlockBenchmark {
    static final int BLOCKS = 64;

    private static final long EPOCH = 1;

    @Param({"NONE", "LZ4", "ZSTD"})
    public Codec codec;

    @Param({"2048", "65536"})
    public int contentBytes;

    private final ByteBuffer[] contents = new ByteBuffer[BLOCKS];
    private final byte[] restored = new byte[Block.MAX_CONTENT_BYTES];
    private ByteBuf frame;

    @Setup
    public void open() {
        byte[] content = new byte[contentBytes];
        for (int i = 0; i < BLOCKS; i++) {
            TableData.fill(content, 0, i);
            contents[i] = ByteBuffer.allocateDirect(contentBytes).put(content).flip();
        }
        frame = Unpooled.directBuffer(BLOCKS * BlockEncoder.capacityFor(contentBytes));
        encode();
    }

    @TearDown
    public void close() {
        frame.release();
    }

    @Benchmark
    public ByteBuf encode() {
        BlockEncoder encoder = new BlockEncoder(EPOCH, 0, codec);
        frame.clear();
        for (ByteBuffer content : contents) {
            encoder.append(frame, 0, false, content);
        }
        return frame;
    }

    @Benchmark
    public byte[] decode() throws IOException {
        for (int at = 0; at < frame.writerIndex(); at += Block.length(frame, at)) {
            if (!Block.isValid(frame, at, EPOCH)) {
                throw new IOException("A block is damaged");
            }
            Block.decode(frame, at, restored);
        }
        return restored;
    }
}
