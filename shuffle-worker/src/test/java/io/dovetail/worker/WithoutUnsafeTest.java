package io.dovetail.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.worker.TestClient.Piece;
import io.netty.util.internal.PlatformDependent;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** From Java 25 on, Netty does without {@code Unsafe} unless a flag allows it, and a Flink process has no such flag. */
class WithoutUnsafeTest {
    @Test
    void dataIsWrittenAndRead(@TempDir Path directory) throws Exception {
        ChildJvm.run(
                directory,
                List.of("-Dio.netty.noUnsafe=true"),
                WriteAndRead.class,
                directory.resolve("data").toString());
    }

    static final class WriteAndRead {
        public static void main(String[] args) throws Exception {
            assertThat(PlatformDependent.hasUnsafe()).isFalse();
            try (Worker worker = Worker.start(TestClient.workerIn(Path.of(args[0])));
                    TestClient shuffler = new TestClient(1, 8 << 20)) {
                List<Piece> pieces = TestClient.randomPieces(1, 2, 100, 60_000);
                shuffler.write(worker.port(), 0, 2, pieces);
                assertThat(shuffler.read(worker.port(), 1, 1, 0)).containsExactly(TestClient.slice(pieces, 1, 1));
            }
        }
    }
}
