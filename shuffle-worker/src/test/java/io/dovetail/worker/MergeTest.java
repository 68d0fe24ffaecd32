package io.dovetail.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.api.Ids;
import io.dovetail.api.block.Block;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.worker.TestClient.Piece;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the merging of small slices into the order in which consumers read. */
@ExtendWith(NoLeaks.class)
class MergeTest {
    private static final int PRODUCERS = 100;
    private static final int CONSUMERS = 100;
    private static final int[] ALL = IntStream.range(0, PRODUCERS).toArray();

    @TempDir
    Path directory;

    private final TestClient shuffler = new TestClient(1, 8 << 20);
    private final List<List<Piece>> partitions = new ArrayList<>();
    private Worker worker;

    @AfterEach
    void stop() {
        shuffler.close();
        worker.close();
    }

    private void startWorker() throws IOException {
        worker = Worker.start(TestClient.workerIn(directory).with(c -> c.memoryBytes = 0));
    }

    private void produce(IntFunction<List<Piece>> piecesOf) throws Exception {
        startWorker();
        for (int partition : ALL) {
            partitions.add(piecesOf.apply(partition));
            shuffler.write(worker.port(), partition, CONSUMERS, partitions.get(partition));
        }
    }

    private void produceSmallSlices() throws Exception {
        produce(partition -> TestClient.randomPieces(partition, CONSUMERS, 1, 200));
    }

    private void assertReads(int first, int last, int... numbers) throws Exception {
        assertThat(shuffler.read(worker.port(), first, last, numbers))
                .containsExactlyElementsOf(IntStream.of(numbers)
                        .mapToObj(number -> TestClient.slice(partitions.get(number), first, last))
                        .toList());
    }

    /** The partitions themselves share segment 0. */
    private List<Path> mergedFiles() {
        File[] files = directory
                .resolve("epochs")
                .resolve(Ids.format(shuffler.epoch))
                .toFile()
                .listFiles((parent, name) -> name.endsWith(".data") && !name.equals("0.data"));
        return Arrays.stream(files).map(File::toPath).toList();
    }

    @Test
    void readsGrowWithProducersPlusConsumersNotWithSlices() throws Exception {
        produceSmallSlices();

        for (int consumer = 0; consumer < CONSUMERS; consumer++) {
            assertReads(consumer, consumer, ALL);
        }

        assertThat(worker.stats().diskReads()).isLessThan(4 * (PRODUCERS + CONSUMERS));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void anyRangeKeepsItsOrderThroughSpillsBroadcastsGapsAndSkew(int seed) throws Exception {
        Random random = new Random(seed);
        int skewed = random.nextInt(CONSUMERS);
        produce(partition -> {
            List<Piece> pieces = new ArrayList<>();
            for (int spill = random.nextInt(6); spill > 0; spill--) {
                for (int subpartition = Block.BROADCAST; subpartition < CONSUMERS; subpartition++) {
                    for (int block = random.nextInt(3); block > 0; block--) {
                        byte[] content = new byte[1 + random.nextInt(subpartition == skewed ? 60_000 : 100)];
                        random.nextBytes(content);
                        pieces.add(new Piece(subpartition, content));
                    }
                }
            }
            return pieces;
        });

        assertReads(skewed, skewed, ALL);
        assertThat(mergedFiles()).isNotEmpty();
        assertReads(0, CONSUMERS - 1, ALL);
        for (int i = 0; i < 10; i++) {
            int first = random.nextInt(CONSUMERS);
            assertReads(first, random.nextInt(first, CONSUMERS), ALL);
        }
    }

    @Test
    void partitionsAreMergedBeforeAnyConsumerAsksIfTheirWritersKnowTheConsumers() throws Exception {
        shuffler.expectOneConsumerPerSubpartition();
        produceSmallSlices();

        await().until(() -> mergedFiles().size() == 1);
        List<Path> early = mergedFiles();
        for (int consumer = 0; consumer < CONSUMERS; consumer += 9) {
            assertReads(consumer, consumer, ALL);
        }
        assertThat(mergedFiles()).containsAll(early);
    }

    @Test
    void nothingIsMergedBeforeAConsumerAsksIfTheConsumersAreNotKnown() throws Exception {
        produceSmallSlices();

        assertReads(0, CONSUMERS - 1, ALL);

        assertThat(mergedFiles()).isEmpty();
    }

    @Test
    void anEarlyMergeThatDoesNotSuitItsFirstConsumerIsReplaced() throws Exception {
        shuffler.expectOneConsumerPerSubpartition();
        produceSmallSlices();
        await().until(() -> mergedFiles().size() == 1);
        Path early = mergedFiles().get(0);
        int[] even = IntStream.of(ALL).filter(partition -> partition % 2 == 0).toArray();

        assertReads(0, 0, even);
        await().until(() -> !Files.exists(early));
        long readsBefore = worker.stats().diskReads();
        assertReads(1, 1, even);

        assertThat(worker.stats().diskReads() - readsBefore).isLessThan(5);
    }

    @Test
    void aConsumerOfSomeProducersGetsOnlyThose() throws Exception {
        produceSmallSlices();
        assertReads(0, 0, ALL);

        assertReads(5, 5, 3, 50, 99);
    }

    @Test
    void aLargeSliceOfManySmallBlocksIsNotMerged() throws Exception {
        produce(partition -> TestClient.randomPieces(partition, CONSUMERS, 4, 500).stream()
                .sorted(Comparator.comparingInt(Piece::subpartition))
                .toList());

        assertReads(0, 7, ALL);

        assertThat(mergedFiles()).isEmpty();
    }

    @Test
    void largeSlicesAreNotMerged() throws Exception {
        produce(partition -> TestClient.randomPieces(partition, CONSUMERS, 1, 2000));

        assertReads(0, 9, ALL);

        assertThat(mergedFiles()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDamagedMergeCostsNoPartition(boolean truncate) throws Exception {
        produceSmallSlices();
        assertReads(0, 0, ALL);
        for (Path file : mergedFiles()) {
            byte[] bytes = Files.readAllBytes(file);
            bytes[bytes.length - 3000] ^= 1;
            Files.write(file, truncate ? Arrays.copyOf(bytes, bytes.length / 2) : bytes);
        }

        assertReads(CONSUMERS - 1, CONSUMERS - 1, ALL);

        assertThat(worker.stats().partitions()).isEqualTo(PRODUCERS);
        await().until(() -> mergedFiles().isEmpty());
    }

    @Test
    void aRestartDropsMergesWholeOrTornAndMakesThemAgain() throws Exception {
        produceSmallSlices();
        assertReads(0, 0, ALL);
        worker.close();
        Files.write(mergedFiles().get(0), new byte[100]);

        startWorker();

        assertThat(mergedFiles()).isEmpty();
        assertReads(7, 7, ALL);
        assertThat(mergedFiles()).isNotEmpty();
    }

    @Test
    void releasingAMemberFreesTheMerge() throws Exception {
        produceSmallSlices();
        assertReads(0, 0, ALL);
        assertThat(mergedFiles()).isNotEmpty();

        IntStream.of(ALL)
                .skip(1)
                .forEach(partition ->
                        shuffler.writer(worker.port(), partition, CONSUMERS).abort());

        await().atMost(1, TimeUnit.MINUTES).until(() -> mergedFiles().isEmpty());
        assertReads(1, 1, 0);
    }
}
