package io.dovetail.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.SubpartitionRange;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.worker.TestClient.Piece;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** No event loop ever waits: not for a file, a lock's condition, a name lookup or a connection. */
@ExtendWith(NoLeaks.class)
class EventLoopTest {
    private static final String NAME = "worker.test";
    private static final Pattern LOOP = Pattern.compile("dovetail-(data|client|peers)-\\d+-\\d+");
    private static final List<String> WAITS = List.of(
            "jdk.ThreadSleep",
            "jdk.ThreadPark",
            "jdk.JavaMonitorWait",
            "jdk.SocketRead",
            "jdk.FileRead",
            "jdk.FileWrite",
            "jdk.FileForce");

    @TempDir
    Path directory;

    @Test
    void theFlightRecorderSeesNoLoopWaitButTheOneThatWeMake() throws Exception {
        Path dump = directory.resolve("waits.jfr");
        try (Recording recording = new Recording();
                Worker worker = Worker.start(TestClient.workerIn(directory.resolve("data")));
                TestClient shuffler = new TestClient(1, 8 << 20);
                ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            WAITS.forEach(event ->
                    recording.enable(event).withThreshold(Duration.ZERO).withStackTrace());
            recording.start();
            PartitionWriter stuck = shuffler.writer(silent.getLocalPort(), 9, 1);

            for (int bytes : new int[] {100, 60_000}) {
                List<Piece> pieces = TestClient.randomPieces(1, 4, 10, bytes);
                shuffler.write(worker.port(), bytes, 4, pieces);
                assertThat(shuffler.read(worker.port(), 1, 2, bytes)).containsExactly(TestClient.slice(pieces, 1, 2));
            }
            stuck.abort();
            CompletableFuture.runAsync(EventLoopTest::blockOnPurpose, shuffler.client.loop())
                    .join();
            recording.dump(dump);
        }

        assertThat(RecordingFile.readAllEvents(dump).stream()
                        .filter(this::isWaitOfALoop)
                        .map(RecordedEvent::toString))
                .singleElement()
                .asString()
                .contains("blockOnPurpose");
    }

    /** The flight recorder has no event for a name lookup, so a second JVM looks names up in a file, with no cache. */
    @Test
    void noLoopLooksUpANameButTheOneThatWeMakeDoSo() throws Exception {
        Path hosts = Files.writeString(directory.resolve("hosts"), "127.0.0.1 " + NAME + "\n");
        Path dump = directory.resolve("lookups.jfr");
        ChildJvm.run(
                directory,
                List.of(
                        "-Djdk.net.hosts.file=" + hosts,
                        "-Dsun.net.inetaddr.ttl=0",
                        "-Dsun.net.inetaddr.negative.ttl=0"),
                ReadByName.class,
                directory.resolve("data").toString(),
                dump.toString());

        List<RecordedEvent> lookups = RecordingFile.readAllEvents(dump).stream()
                .filter(event -> event.hasField("path") && hosts.toString().equals(event.getString("path")))
                .toList();
        assertThat(lookups)
                .filteredOn(this::isWaitOfALoop)
                .isNotEmpty()
                .allSatisfy(lookup -> assertThat(methodsOf(lookup)).contains("lookUpOnPurpose"));
        assertThat(lookups)
                .as("the reader's lookup")
                .anyMatch(lookup -> lookup.getThread().getJavaName().contains("resolver"));
    }

    private static List<String> methodsOf(RecordedEvent event) {
        return event.getStackTrace().getFrames().stream()
                .map(frame -> frame.getMethod().getName())
                .toList();
    }

    /** Reads a partition that is not at its planned address, so that the reader must find the worker by its name. */
    static final class ReadByName {
        public static void main(String[] args) throws Exception {
            try (Recording recording = new Recording();
                    Worker worker = Worker.start(TestClient.workerIn(Path.of(args[0])));
                    TestClient shuffler = new TestClient(1, 8 << 20);
                    Socket refusing = new Socket()) {
                recording.enable("jdk.FileRead").withThreshold(Duration.ZERO).withStackTrace();
                recording.start();
                refusing.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));

                shuffler.write(worker.port(), 0, 1, TestClient.randomPieces(1, 1, 1, 100));
                List<Endpoint> planned = List.of(new Endpoint(NAME, "127.0.0.1", refusing.getLocalPort()));
                JobDescriptor job = new JobDescriptor(
                        1, 1, Codec.LZ4, 600_000, 30_000, planned, List.of(new WorkerAddress(NAME, worker.port())));
                TestClient.OpenRead consumption = shuffler.new OpenRead(1);
                consumption.reader.read(List.of(new SubpartitionRange(0, job, 0, 0, 0, planned, 0)));
                consumption.finish();
                CompletableFuture.runAsync(ReadByName::lookUpOnPurpose, shuffler.client.loop())
                        .join();

                recording.dump(Path.of(args[1]));
            }
        }

        private static void lookUpOnPurpose() {
            assertThat(new InetSocketAddress(NAME, 0).isUnresolved()).isFalse();
        }
    }

    private static void blockOnPurpose() {
        LockSupport.parkNanos(1000);
    }

    /** Loading classes and logging read and write files too, and the buffer pool has short locks. */
    private boolean isWaitOfALoop(RecordedEvent event) {
        String thread = event.getThread() == null ? null : event.getThread().getJavaName();
        if (thread == null || !LOOP.matcher(thread).matches()) {
            return false;
        }
        if (event.hasField("path")) {
            return String.valueOf(event.getString("path"))
                    .contains(directory.getFileName().toString());
        }
        // The JVM's lock for initializing a class is an int array; two loops may meet at one.
        if (event.hasField("monitorClass")
                && Set.of("[I", "int[]").contains(event.getClass("monitorClass").getName())) {
            return false;
        }
        return event.getStackTrace().getFrames().stream()
                .noneMatch(frame -> frame.getMethod().getType().getName().endsWith("ReentrantLock"));
    }
}
