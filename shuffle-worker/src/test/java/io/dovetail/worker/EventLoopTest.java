package io.dovetail.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.worker.Shuffler.Piece;
import java.net.InetAddress;
import java.net.ServerSocket;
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
                Worker worker = Worker.start(Shuffler.workerIn(directory.resolve("data")));
                Shuffler shuffler = new Shuffler(1, 8 << 20);
                ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            WAITS.forEach(event ->
                    recording.enable(event).withThreshold(Duration.ZERO).withStackTrace());
            recording.start();
            PartitionWriter stuck = shuffler.writer(silent.getLocalPort(), 9, 1);

            for (int bytes : new int[] {100, 60_000}) {
                List<Piece> pieces = Shuffler.noise(1, 4, 10, bytes);
                shuffler.write(worker.port(), bytes, 4, pieces);
                assertThat(shuffler.read(worker.port(), 1, 2, bytes)).containsExactly(Shuffler.slice(pieces, 1, 2));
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
