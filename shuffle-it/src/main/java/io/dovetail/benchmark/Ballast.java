package io.dovetail.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Verify;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;

/**
 * A process that holds all of the machine's memory but a given rest, which leaves the page cache no more than that. It
 * gives memory back as other processes grow, and Linux kills it first if that is too slow.
 */
public final class Ballast implements AutoCloseable {
    private static final int PIECE_BYTES = 32 << 20;
    private static final String FULL = "full";

    private final Process process;

    /** Returns once the memory is taken. */
    Ballast(long restBytes) throws IOException {
        Verify.verify(memory("SwapTotal") == 0, "The ballast would be swapped out; run this on a machine without swap");
        process = Processes.java(
                        List.of("-Xmx32m", "-XX:+UseSerialGC", "-XX:MaxDirectMemorySize=" + memory("MemTotal")),
                        Ballast.class,
                        Long.toString(restBytes))
                .redirectErrorStream(true)
                .start();
        String line = process.inputReader(UTF_8).readLine();
        if (!FULL.equals(line)) {
            close();
            throw new IOException("The ballast process failed, perhaps at a container's memory limit: " + line);
        }
    }

    public static void main(String[] arguments) throws IOException {
        long restBytes = Long.parseLong(arguments[0]);
        ProcessHandle parent = ProcessHandle.current().parent().orElseThrow();
        Files.writeString(Path.of("/proc/self/oom_score_adj"), "1000");
        Deque<ByteBuffer> held = new ArrayDeque<>();
        adjust(held, restBytes);
        System.out.println(FULL);
        while (parent.isAlive()) {
            adjust(held, restBytes);
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
        }
    }

    private static void adjust(Deque<ByteBuffer> held, long restBytes) throws IOException {
        // A new direct buffer is filled with zeros, which makes it resident.
        while (memory("MemAvailable") > restBytes + 2 * PIECE_BYTES) {
            held.push(ByteBuffer.allocateDirect(PIECE_BYTES));
        }
        long excess = Math.min(held.size(), (restBytes - memory("MemAvailable")) / (2 * PIECE_BYTES));
        if (excess > 0) {
            LongStream.range(0, excess).forEach(piece -> held.pop());
            System.gc();
        }
    }

    private static long memory(String key) {
        return 1024 * Processes.counter(Path.of("/proc/meminfo"), key);
    }

    void verifyAlive() {
        Verify.verify(process.isAlive(), "The ballast process has ended, so the page cache was not limited");
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
