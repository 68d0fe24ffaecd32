package io.dovetail.spark.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.SparkConf;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.memory.TaskMemoryManager;
import org.apache.spark.memory.UnifiedMemoryManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReducerBuffersTest {
    private final Map<Integer, List<byte[]>> blocks = new HashMap<>();
    private final ByteArrayOutputStream unfinished = new ByteArrayOutputStream();
    private int spills;

    private static TaskMemoryManager memoryOf(long bytes) {
        return new TaskMemoryManager(new UnifiedMemoryManager(new SparkConf(false), bytes, bytes / 2, 1), 0);
    }

    private void spill(long expectedBytes, ReducerBuffers.Sink.Blocks all) throws IOException {
        List<Integer> order = new ArrayList<>();
        all.forEach((reducer, content) -> {
            order.add(reducer);
            byte[] bytes = new byte[content.remaining()];
            content.get(bytes);
            blocks.computeIfAbsent(reducer, key -> new ArrayList<>()).add(bytes);
        });
        assertThat(order).isSorted();
        spills++;
    }

    private static MemoryConsumer operatorIn(TaskMemoryManager manager) {
        return new MemoryConsumer(manager, MemoryMode.ON_HEAP) {
            @Override
            public long spill(long size, MemoryConsumer trigger) {
                return 0;
            }
        };
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 100000000", "2, 7, 2", "3, 300, 3000000", "4, 100000, 100000000", "5, 40000, 2"})
    void eachReducerGetsItsRecordsInOrderInPiecesThatEndWithARecord(long seed, int reducers, long memoryBytes)
            throws IOException {
        Random random = new Random(seed);
        TaskMemoryManager memory = memoryOf(memoryBytes);
        MemoryConsumer operator = operatorIn(memory);
        Map<Integer, List<byte[]>> expected = new HashMap<>();
        try (ReducerBuffers buffers = new ReducerBuffers(memory, reducers, this::spill)) {
            PieceOutput piece = new PieceOutput(buffers);
            for (int i = 0; i < 20_000; i++) {
                int reducer = random.nextInt(reducers);
                int nearBlocks = Pieces.MAX_BYTES * random.nextInt(1, 4) + random.nextInt(-2, 3);
                byte[] record = new byte[random.nextInt(200) == 0 ? nearBlocks : random.nextInt(1, 600)];
                random.nextBytes(record);
                expected.computeIfAbsent(reducer, key -> new ArrayList<>()).add(record);
                piece.start(reducer);
                piece.write(record[0]);
                if (random.nextInt(4000) == 0) {
                    operator.freeMemory(operator.acquireMemory(memoryBytes));
                }
                piece.write(record, 1, record.length - 1);
                piece.end(true);
            }
            buffers.spill();
        }

        assertThat(memory.getMemoryConsumptionForThisTask()).isZero();
        assertThat(spills).isGreaterThan(1);
        assertThat(blocks.keySet()).isEqualTo(expected.keySet());
        expected.forEach((reducer, records) -> assertPiecesHold(records.iterator(), blocks.get(reducer)));
    }

    private void assertPiecesHold(Iterator<byte[]> records, List<byte[]> ofReducer) {
        for (byte[] block : ofReducer) {
            assertThat(block.length).isBetween(2, 1 + Pieces.MAX_BYTES);
            unfinished.write(block, 1, block.length - 1);
            if (block[0] == Pieces.ENDS) {
                ByteArrayOutputStream whole = new ByteArrayOutputStream();
                while (whole.size() < unfinished.size()) {
                    whole.writeBytes(records.next());
                }
                assertThat(Arrays.mismatch(unfinished.toByteArray(), whole.toByteArray()))
                        .isEqualTo(-1);
                unfinished.reset();
            }
        }
        assertThat(records).isExhausted();
    }

    @Test
    void aFailedSpillForAnOperatorFailsTheWriterEvenIfTheOperatorIgnoresIt() throws IOException {
        TaskMemoryManager memory = memoryOf(10_000_000);
        try (ReducerBuffers buffers = new ReducerBuffers(memory, 1, (bytes, all) -> {
            if (spills++ == 0) {
                throw new IOException("the worker is gone");
            }
        })) {
            for (int i = 0; i < 2000; i++) {
                buffers.addRecords(0, new byte[1000], 1000);
            }
            assertThatThrownBy(() -> operatorIn(memory).acquireMemory(10_000_000))
                    .isInstanceOf(OutOfMemoryError.class);

            assertThatThrownBy(buffers::spill).hasMessageContaining("the worker is gone");
        }
    }

    @Test
    void anotherThreadOfTheTaskCausesNoSpill() throws IOException {
        TaskMemoryManager memory = memoryOf(10_000_000);
        try (ReducerBuffers buffers = new ReducerBuffers(memory, 1, this::spill)) {
            for (int i = 0; i < 2000; i++) {
                buffers.addRecords(0, new byte[1000], 1000);
            }

            long granted = CompletableFuture.supplyAsync(
                            () -> operatorIn(memory).acquireMemory(10_000_000))
                    .join();

            assertThat(granted).isBetween(8_000_000L, 9_500_000L);
            assertThat(spills).isZero();
        }
    }
}
