package io.dovetail.worker;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.WorkerAddress;
import io.dovetail.worker.cli.Run;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RelayedCheckTest {
    @TempDir
    Path directory;

    @Test
    void theProofOfCheckHoldsOnlyAtAnAddressOfTheWorker() throws Exception {
        Path data = directory.resolve("data");
        String keys = TestKeys.write(data, TestKeys.ADMIN).toString();
        try (RecordingProxy advertised = new RecordingProxy();
                Worker worker = Worker.start(TestKeys.workerIn(data, TestKeys.ADMIN)
                        .with(c -> c.advertise = Optional.of(new WorkerAddress("127.0.0.1", advertised.port()))));
                RecordingProxy relay = new RecordingProxy(worker)) {
            advertised.forwardTo(worker);

            Run relayed = Run.of("check", "--keys", keys, "127.0.0.1:" + relay.port());
            assertThat(relayed.status()).as(relayed.toString()).isOne();
            assertThat(relayed.out())
                    .contains("made for another address", "--advertise")
                    .doesNotContain("takes no token");

            Run direct =
                    Run.of("check", "--keys", keys, "127.0.0.1:" + worker.port(), "127.0.0.1:" + advertised.port());
            assertThat(direct.status()).as(direct.toString()).isZero();
        }
    }
}
