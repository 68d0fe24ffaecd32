package io.dovetail.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.DrainMessages.ListReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.config.WorkerConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** Two workers with one id, and two tenants whose marks fit one epoch. */
@ExtendWith(NoLeaks.class)
class SharedIdentityTest {
    private static final List<TestClient.Piece> PIECES = TestClient.randomPieces(1, 1, 1, 100);

    @TempDir
    Path directory;

    @Test
    void aWorkerKeepsItsNewIdAndItsData() throws Exception {
        WorkerConfig config = TestClient.workerIn(directory);
        Path marker = directory.resolve("dovetail.properties");
        try (TestClient job = new TestClient(1, 0)) {
            long changed;
            try (Worker worker = Worker.start(config)) {
                job.write(worker.port(), 0, 1, PIECES);
                long shared = idOf(worker);

                job.call(worker.port(), new ChangeId(shared), Done.class);

                await().until(() -> idOf(worker) != shared);
                changed = idOf(worker);
                await().until(() -> Files.readString(marker).contains(Ids.format(changed)));
                job.call(worker.port(), new ChangeId(changed), Done.class);
                assertThat(idOf(worker)).as("the id after a second request").isEqualTo(changed);
            }
            try (Worker worker = Worker.start(config)) {
                assertThat(idOf(worker)).isEqualTo(changed);
                assertThat(job.read(worker.port(), 0, 0, 0)).containsExactly(TestClient.slice(PIECES, 0, 0));
            }
        }
    }

    private static long idOf(Worker worker) throws Exception {
        try (TestClient asker = new TestClient(1, 0)) {
            return asker.call(worker.port(), new ListReplicas(List.of()), ReplicaList.class)
                    .workerId();
        }
    }

    @Test
    void anEpochThatMatchesTwoTenantsGoesToTheOneThatCreatedIt() throws Exception {
        Principal owner = TestKeys.ETL.principal();
        long nonce = LongStream.iterate(1, each -> each + 1)
                .filter(each -> TestKeys.ADS.principal().hasMarkOn(owner.epochOf(each)))
                .findFirst()
                .orElseThrow();
        long epoch = owner.epochOf(nonce);
        Lease lease = new Lease(
                epoch,
                0,
                1,
                600_000,
                true,
                LivePartitions.all(),
                List.of(),
                JobWorkerList.UNCHANGED,
                1,
                new RoaringBitmap());
        Heartbeat withNonce = new Heartbeat(List.of(lease), List.of(), List.of(new EpochOrigin(epoch, epoch, nonce)));
        LeaseState leaseState = new LeaseState(0, 600_000, 600_000, 1, LivePartitions.all(), JobWorkerList.UNCHANGED);
        try (Worker worker = Worker.start(TestKeys.workerIn(directory.resolve("a"), TestKeys.ETL, TestKeys.ADS));
                TestClient job = TestKeys.clientFor(epoch, TestKeys.ETL);
                TestClient other = TestKeys.clientFor(epoch, TestKeys.ADS).withShortWait()) {
            other.call(worker.port(), withNonce, HeartbeatResponse.class);
            assertThatThrownBy(() -> other.call(worker.port(), new TransferLease(epoch, leaseState), Done.class))
                    .hasMessageContaining("does not belong");
            assertThatThrownBy(() -> other.write(worker.port(), 0, 1, PIECES))
                    .hasMessageContaining("could be another tenant's");

            job.call(worker.port(), withNonce, HeartbeatResponse.class);
            job.write(worker.port(), 0, 1, PIECES);

            assertThat(other.call(
                                    worker.port(),
                                    new Locate(epoch, 0, new RoaringBitmap(), new RoaringBitmap()),
                                    LocateResponse.class)
                            .committed()
                            .isEmpty())
                    .isTrue();
            assertThat(job.read(worker.port(), 0, 0, 0)).containsExactly(TestClient.slice(PIECES, 0, 0));
        }
    }
}
