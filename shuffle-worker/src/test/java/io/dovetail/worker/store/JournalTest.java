package io.dovetail.worker.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.dovetail.api.wire.WriteMessages.Open;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** Tests that the journal grows with the partitions that a worker holds, and not with all that it ever held. */
class JournalTest {
    private static final long EPOCH = 7;

    @TempDir
    Path directory;

    private PartitionStore start() throws IOException {
        Files.writeString(directory.resolve(DirectoryMarker.NAME), "format=1\n");
        PartitionStore store = new PartitionStore(256 << 20, new Quotas(Quotas.UNLIMITED, Quotas.UNLIMITED), Set::of);
        store.add(new Disk(directory, Runnable::run, FileAccess.SYSTEM, 0, 16));
        return store;
    }

    private Path journal() {
        return directory
                .resolve(DirectoryLayout.EPOCHS)
                .resolve(Ids.format(EPOCH))
                .resolve(Journal.FILE);
    }

    private static void commit(PartitionStore store, int number) throws IOException {
        PartitionSink sink = store.open(
                Principal.ANYONE, new Open(EPOCH, 60_000, new PartitionSpec(number, 1, 1, new byte[60]), 0, 0));
        sink.commit(new Commit(0, 0, new long[1])).join();
        sink.detach();
    }

    @Test
    void releasedPartitionsLeaveTheJournalAndTheOthersStay() throws IOException {
        RoaringBitmap kept = new RoaringBitmap();
        try (PartitionStore store = start()) {
            // Every 25th partition is kept, so that no segment file can be deleted.
            for (int number = 0; number < 25_000; number++) {
                commit(store, number);
                if (number % 25 == 0) {
                    kept.add(number);
                }
                if (number % 500 == 499) {
                    Lease lease = new Lease(
                            EPOCH,
                            0,
                            number,
                            60_000,
                            true,
                            new LivePartitions(number + 1, kept.clone(), false),
                            List.of(),
                            JobWorkerList.UNCHANGED,
                            1,
                            new RoaringBitmap());
                    store.apply(Principal.ANYONE, lease, 0);
                    store.tick();
                }
            }
        }

        assertThat(Files.size(journal())).isLessThan(2_100 * 140);
        try (PartitionStore store = start()) {
            RoaringBitmap found = store.locate(
                            Principal.ANYONE, new Locate(EPOCH, 0, new RoaringBitmap(), new RoaringBitmap()))
                    .committed();
            assertThat(found.contains(kept)).isTrue();
            assertThat(found.getCardinality()).isLessThan(2_100);
            for (int number : kept) {
                assertThat(store.find(EPOCH, number).readPackedSizes()).hasSize(1);
            }
        }
    }

    @Test
    void aLongJournalIsReadInPiecesWhateverLiesBetweenItsRecords() throws IOException {
        ByteBuf bytes = Unpooled.buffer();
        Random random = new Random(1);
        for (int number = 0; number < 20_000; number++) {
            PartitionSpec spec = new PartitionSpec(number, 1, 1, new byte[random.nextInt(200)]);
            bytes.writeBytes(Journal.encode(new StoredPartition.Entry(spec, 0, 0, 0, 0, 0, 9, 0, 0, 0)));
            bytes.writeZero(number % 1_000 == 0 ? 300_000 : 0);
        }
        List<Integer> numbers = new ArrayList<>();

        long skipped = Journal.read(
                (position, length) -> {
                    assertThat(length).isLessThan(1 << 20);
                    return bytes.slice((int) position, length);
                },
                bytes.writerIndex(),
                entry -> numbers.add(entry.spec().number()));

        assertThat(numbers).isEqualTo(IntStream.range(0, 20_000).boxed().toList());
        assertThat(skipped).isEqualTo(20 * 300_000);
    }
}
