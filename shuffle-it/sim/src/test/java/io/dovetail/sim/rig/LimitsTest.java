package io.dovetail.sim.rig;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Longs;
import io.dovetail.api.Encoders;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LookupMessages.Describe;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.api.wire.SessionMessages.Cancel;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.api.wire.SessionMessages.Ping;
import io.dovetail.api.wire.SessionMessages.Welcome;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.api.wire.WriteMessages.Reserve;
import io.dovetail.api.wire.WriteMessages.Stored;
import io.dovetail.worker.server.ClientLimits;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.EpochCatalog;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.roaringbitmap.RoaringBitmap;

/** The worker's limits, in virtual time. Closing the rig checks that all that a client held has come back. */
@ExtendWith(CleanLog.class)
class LimitsTest {
    private static final int MB = 1 << 20;
    private static final long LEASE = 600_000;
    private static final long OTHERS_EPOCH = Rig.epochOf(Rig.OTHER_TENANT, 1);
    private static final Read READ =
            new Read(Rig.EPOCH, Mode.FAST, List.of(new Selection(RoaringBitmap.bitmapOf(0), 0, 0)), Map.of());

    private Rig rig;
    private WorkerContext context;
    private int nextPartition = 100;

    @BeforeEach
    void start() throws IOException {
        rig = new Rig();
        limitClients(new ClientLimits(100, 100, 16 * MB));
    }

    @AfterEach
    void stop() throws IOException {
        rig.close();
    }

    @Test
    void pingsDoNotExtendTheTimeToAuthenticate() {
        ScriptedClient anonymous = new ScriptedClient(rig, null);
        for (int second = 0; second < 10; second++) {
            assertThat(anonymous.socket.isClosed()).isFalse();
            anonymous.send(0, new Ping());
            rig.clock.run(1000);
        }
        assertClosed(anonymous, "must authenticate within 10 s");
    }

    @Test
    void unauthenticatedConnectionsEvictEachOtherAndKeepNoClientOut() throws IOException {
        limitClients(new ClientLimits(2, 3, MB));
        ScriptedClient working = tenant();
        List<ScriptedClient> anonymousClients = many(10, () -> new ScriptedClient(rig, null));

        assertThat(tenant().received(Welcome.class)).hasSize(1);

        assertThat(working.socket.isClosed()).isFalse();
        anonymousClients.subList(0, 8).forEach(anonymous -> assertClosed(anonymous, "at most 3 connections may wait"));
        assertThat(context.admission().connections()).isEqualTo(4);
    }

    @Test
    void aFullWorkerRefusesUntilAConnectionIsIdle() throws IOException {
        limitClients(new ClientLimits(2, 2, MB));
        ScriptedClient writer = tenant();
        writer.send(1, open());
        ScriptedClient idle = tenant();
        assertClosed(tenant(), "limit of 2 connections");

        rig.clock.run(10_000);

        assertThat(tenant().socket.isClosed()).isFalse();
        assertClosed(idle, "limit of 2 connections");
        assertThat(writer.socket.isClosed()).isFalse();
    }

    @Test
    void oneTenantCannotTakeAllConnections() throws IOException {
        limitClients(new ClientLimits(6, 2, MB));
        many(6, this::tenant).forEach(busy -> busy.send(1, open()));

        List<ScriptedClient> others = many(6, () -> new ScriptedClient(rig, Rig.OTHER_TENANT));

        assertThat(others).filteredOn(other -> !other.socket.isClosed()).hasSize(3);
    }

    @Test
    void messagesThatNeverEndAreBoundedOverAllConnectionsAndEvicted() {
        List<ScriptedClient> stallers = many(40, this::tenant);
        stallers.forEach(staller -> announce(staller, MB));
        assertThat(context.admission().heldBytes()).isBetween(15L * MB, 16L * MB);
        assertThat(errors(stallers.get(39))).singleElement().asString().contains("16 MB for requests and streams");

        rig.clock.run(3000);

        assertServed(Rig.TENANT, Rig.EPOCH);
        assertThat(stallers.stream().flatMap(staller -> errors(staller).stream()))
                .anyMatch(text -> text.contains("has stalled"));
    }

    @Test
    void theMemoryOfClosingConnectionsIsLentOnlyUpToALimit() {
        List<ScriptedClient> stallers = many(4, this::tenant);
        List<ScriptedClient> next = many(40, this::tenant);
        stallers.forEach(staller -> announce(staller, 4 * MB));

        next.forEach(client -> client.socket.receive(header(MB)));

        assertThat(context.admission().heldBytes()).isBetween(20L * MB, 20L * MB + 100_000);
    }

    @Test
    void aMessageBeyondTheMemoryLimitIsSkippedAndItsConnectionGoesOn() throws IOException {
        limitClients(new ClientLimits(9, 9, 10_000));
        ScriptedClient client = tenant();

        client.send(1, new Describe(Collections.nCopies(2000, 1L), 0));
        client.send(2, new Describe(Collections.nCopies(1000, 1L), 0));
        client.send(3, new Locate(1, 0, new RoaringBitmap(), new RoaringBitmap()));

        assertThat(errors(client)).hasSize(2).allMatch(text -> text.contains("for requests and streams"));
        assertThat(client.received(LocateResponse.class)).hasSize(1);
    }

    @Test
    void theLargestMessageFitsTheLeastMemory() {
        ScriptedClient client = tenant();
        Selection empty = new Selection(new RoaringBitmap(), 0, 0);

        client.send(1, new Read(1, Mode.FAST, Collections.nCopies(Encoders.MAX_LIST_ITEMS, empty), Map.of()));

        assertThat(client.received(Done.class)).hasSize(1);
    }

    @Test
    void smallAnswersThatAreNeverReadAreBoundedOverAllConnections() throws IOException {
        limitClients(new ClientLimits(100, 100, MB));
        List<ScriptedClient> stalled = many(20, this::tenant);
        stalled.forEach(client -> client.socket.stall());

        for (int i = 0; i < 1000; i++) {
            stalled.forEach(client -> client.send(1, new Locate(1, 0, new RoaringBitmap(), new RoaringBitmap())));
            assertThat(context.admission().heldBytes()).isLessThan(MB * 13L / 10);
        }

        assertThat(stalled).filteredOn(client -> client.socket.isClosed()).hasSizeGreaterThan(10);
        rig.clock.run(3000);
        assertServed(Rig.TENANT, Rig.EPOCH);
    }

    @Test
    void streamsAreBoundedAndTheClientWithTooManyIsEvicted() throws IOException {
        limitClients(new ClientLimits(100, 100, MB));
        new Tasks(rig, Rig.TENANT, Rig.EPOCH).write(0);
        ScriptedClient greedy = tenant();
        IntStream.rangeClosed(1, 2000).forEach(stream -> greedy.send(stream, READ));
        assertThat(context.stats().openStreams()).isBetween(500, 1000);

        assertServed(Rig.TENANT, Rig.EPOCH);

        assertClosed(greedy, "more than its share");
    }

    @Test
    void aTenantWithManySmallConnectionsIsEvictedForAnother() throws IOException {
        limitClients(new ClientLimits(100, 100, MB));
        new Tasks(rig, Rig.TENANT, Rig.EPOCH).write(0);
        for (ScriptedClient greedy : many(50, this::tenant)) {
            IntStream.rangeClosed(1, 20).forEach(stream -> greedy.send(stream, READ));
        }
        assertThat(context.admission().heldBytes()).isGreaterThan(MB - 2000);

        assertServed(Rig.OTHER_TENANT, OTHERS_EPOCH);
    }

    @Test
    void cancelledStreamsCountForAsLongAsTheyWait() throws IOException {
        limitClients(new ClientLimits(100, 100, MB));
        ScriptedClient client = reserveUnusedCredit();
        Open open = open();

        for (int i = 0; i < 1000; i++) {
            client.send(2, open);
            client.send(2, new Reserve(MB));
            client.send(2, new Cancel());
        }

        assertThat(errors(client)).isNotEmpty().allMatch(text -> text.contains("for requests and streams"));
    }

    @Test
    void unusedCreditHoldsUpNeitherAClientAtWorkNorAnotherTenant() {
        Tasks atWork = new Tasks(rig, Rig.TENANT, Rig.EPOCH);
        atWork.write(0);
        many(90, this::reserveUnusedCredit);

        atWork.write(1);
        assertServed(Rig.OTHER_TENANT, OTHERS_EPOCH);

        assertThat(rig.clock.now()).as("the wait").isZero();
    }

    @Test
    void unusedCreditIsTakenBackOnlyIfSomebodyWaits() {
        List<ScriptedClient> greedyClients = many(4, () -> {
            ScriptedClient greedy = tenant();
            greedy.send(1, open());
            greedy.send(1, new Reserve(MB));
            return greedy;
        });
        rig.clock.run(20_000);
        assertThat(greedyClients).allMatch(greedy -> !greedy.socket.isClosed());

        new Tasks(rig, Rig.TENANT, Rig.EPOCH).write(0);

        assertThat(rig.clock.now()).isEqualTo(21_000);
        assertClosed(greedyClients.get(0), "holds memory that others wait for");
    }

    @Test
    void socketsThatStallWithReadMemoryAreClosedForThoseWhoWait() {
        new Tasks(rig, Rig.TENANT, Rig.EPOCH).write(0);
        List<ScriptedClient> stalled = many(8, this::tenant);
        for (ScriptedClient reader : stalled) {
            reader.socket.stall();
            reader.send(1, READ);
            reader.send(1, new Credit(MB));
        }
        assertThat(context.stats().bufferedBytes()).isEqualTo(4 * MB);

        assertThat(new Tasks(rig, Rig.TENANT, Rig.EPOCH).read(0)).isPresent();

        assertThat(rig.clock.now()).isBetween(2000L, 10_000L);
        assertThat(stalled.get(0).socket.isClosed()).isTrue();
    }

    @Test
    void leasesAreBoundedAndUnrenewedOnesAreEvicted() throws IOException {
        limitToHeap(MB);
        ScriptedClient master = new ScriptedClient(rig, Principal.ADMIN.name());

        master.send(
                1,
                new Heartbeat(
                        LongStream.range(1, 100)
                                .mapToObj(epoch -> lease(epoch, LivePartitions.all()))
                                .toList(),
                        List.of(),
                        List.of()));
        master.send(2, new Open(200, LEASE, open().spec(), 0, 0));

        assertThat(master.received(HeartbeatResponse.class).get(0).reports()).hasSize(99);
        assertThat(context.store().epochs()).hasSize(12);
        assertThat(errors(master)).singleElement().asString().contains("limit of 12 jobs");
        assertServed(Rig.TENANT, Rig.EPOCH);
        rig.clock.run(12_000);
        assertThat(context.store().epochs()).extracting(EpochCatalog::id).containsExactly(Rig.EPOCH);
    }

    @Test
    void partitionsAreBoundedButCanBeResumedAndLeaveMemoryForOthers() throws IOException {
        limitToHeap(4 * MB);
        ScriptedClient writer = tenant();
        Open first = open();
        writer.send(1, first);

        IntStream.range(2, 100).forEach(stream -> writer.send(stream, open()));
        writer.send(100, first);

        assertThat(context.stats().partitions()).isEqualTo(76);
        assertThat(writer.received(Stored.class)).hasSize(77);
        assertThat(errors(writer)).allMatch(text -> text.contains("for partitions and leases"));
        assertServed(Rig.OTHER_TENANT, OTHERS_EPOCH);
    }

    @Test
    void aLeaseThatWouldFillTheHeapIsRefused() throws IOException {
        limitToHeap(4 * MB);
        RoaringBitmap scattered = new RoaringBitmap();
        IntStream.range(0, 30_000).forEach(container -> scattered.add(container << 16));
        ScriptedClient master = tenant();

        master.send(
                1,
                new Heartbeat(
                        List.of(lease(Rig.EPOCH, new LivePartitions(1, scattered, false))), List.of(), List.of()));

        assertThat(errors(master)).singleElement().asString().contains("for partitions and leases");
    }

    @Test
    void leasesGoOnWhenStoredPartitionsAloneArePastTheLimit() throws IOException {
        Tasks tasks = new Tasks(rig, Rig.TENANT, Rig.EPOCH);
        IntStream.range(0, 20).forEach(tasks::write);
        limitToHeap(32 * 1024);
        rig.clock.run(1000);
        assertThat(context.store().disks().unavailableReason()).contains("for partitions and leases");
        ScriptedClient master = tenant();

        master.send(
                1,
                new Heartbeat(
                        List.of(lease(Rig.EPOCH, new LivePartitions(20, RoaringBitmap.bitmapOf(7), false))),
                        List.of(),
                        List.of()));

        assertThat(errors(master)).isEmpty();
        assertThat(context.stats().partitions()).isOne();
    }

    @Test
    void changingALeaseAllTheTimeDoesNotBloatTheJournal() throws IOException {
        new Tasks(rig, Rig.TENANT, Rig.EPOCH).write(0);
        Path journal = rig.directory.resolve("epochs/" + Ids.format(Rig.EPOCH) + "/journal");
        ScriptedClient master = tenant();

        for (int i = 1; i <= 1000; i++) {
            master.send(
                    1,
                    new Heartbeat(
                            List.of(new Lease(
                                    Rig.EPOCH,
                                    0,
                                    i,
                                    LEASE + i,
                                    true,
                                    LivePartitions.all(),
                                    List.of(),
                                    JobWorkerList.UNCHANGED,
                                    1,
                                    new RoaringBitmap())),
                            List.of(),
                            List.of()));
        }
        rig.clock.run(1000);

        assertThat(Files.size(journal)).isLessThan(1000);
        assertThat(Bytes.indexOf(Files.readAllBytes(journal), Longs.toByteArray(LEASE + 1000)))
                .isPositive();
    }

    private ScriptedClient tenant() {
        return new ScriptedClient(rig, Rig.TENANT);
    }

    private ScriptedClient reserveUnusedCredit() {
        ScriptedClient greedy = tenant();
        greedy.send(1, open());
        IntStream.range(0, 8).forEach(frame -> greedy.send(1, new Reserve(MB)));
        return greedy;
    }

    private Open open() {
        return new Open(Rig.EPOCH, LEASE, new PartitionSpec(nextPartition++, 1, 1, new byte[0]), 0, 0);
    }

    private static Lease lease(long epoch, LivePartitions livePartitions) {
        return new Lease(
                epoch, 0, 1, LEASE, true, livePartitions, List.of(), JobWorkerList.UNCHANGED, 1, new RoaringBitmap());
    }

    private void announce(ScriptedClient client, int length) {
        client.socket.receive(header(length));
        rig.clock.run(0);
    }

    private static byte[] header(int length) {
        return ByteBufUtil.getBytes(
                Unpooled.buffer().writeInt(0).writeInt(1).writeByte(48).writeMedium(length));
    }

    private static List<ScriptedClient> many(int count, Supplier<ScriptedClient> each) {
        return Stream.generate(each).limit(count).toList();
    }

    private static List<String> errors(ScriptedClient client) {
        return client.received(ErrorResponse.class).stream()
                .map(ErrorResponse::text)
                .toList();
    }

    private static void assertClosed(ScriptedClient client, String why) {
        assertThat(client.socket.isClosed()).isTrue();
        assertThat(errors(client)).last().asString().contains(why);
    }

    private void assertServed(String tenant, long epoch) {
        Tasks tasks = new Tasks(rig, tenant, epoch);
        tasks.write(2);
        assertThat(tasks.readsBackPartition2()).isTrue();
    }

    private void limitClients(ClientLimits limits) throws IOException {
        restart(limits, 1024 * MB);
    }

    private void limitToHeap(long bytes) throws IOException {
        restart(new ClientLimits(100, 100, 16 * MB), bytes);
    }

    private void restart(ClientLimits limits, long heapBytes) throws IOException {
        if (context != null) {
            context.store().close();
        }
        context = rig.start(limits, heapBytes);
    }
}
