package io.dovetail.flink;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;

import com.google.common.base.Throwables;
import io.dovetail.api.auth.Secret;
import io.dovetail.master.core.config.ClientCredentials;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshot;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshotContext;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecrecyTest {
    private static final String RIGHT = Secret.random().reveal();
    private static final String WRONG = Secret.random().reveal();

    @TempDir
    Path directory;

    private PluginRig rig(String secret) throws Exception {
        Path keys = Files.writeString(directory.resolve("keys"), "etl=" + RIGHT);
        return new PluginRig(
                directory.resolve("data"),
                1,
                64,
                worker -> worker.with(c -> c.keys = Optional.of(keys)),
                Map.of(ClientCredentials.TENANT, "etl", ClientCredentials.SECRET, secret));
    }

    private static PluginRig.Producer write(PluginRig rig) throws Exception {
        PluginRig.Producer producer = rig.produce(0, 1);
        try {
            producer.writer().emitRecord(ByteBuffer.allocate(100), 0);
            producer.writer().finish();
        } finally {
            producer.writer().close();
        }
        return producer;
    }

    @Test
    void noLogDescriptorSnapshotErrorOrFileHasASecret() throws Exception {
        ByteArrayOutputStream trace = new ByteArrayOutputStream();
        PrintStream log = System.err;
        System.setErr(new PrintStream(trace, true, ISO_8859_1));
        try {
            try (PluginRig rig = rig(RIGHT)) {
                trace.write(InstantiationUtil.serializeObject(write(rig).descriptor()));
                CompletableFuture<ShuffleMasterSnapshot> snapshot = new CompletableFuture<>();
                rig.master.snapshotState(snapshot, mock(ShuffleMasterSnapshotContext.class), rig.job);
                trace.write(InstantiationUtil.serializeObject(snapshot.get(1, MINUTES)));
            }
            try (PluginRig rig = rig(WRONG)) {
                assertThatThrownBy(() -> rig.produce(0, 1))
                        .hasMessageContaining(ClientCredentials.SECRET)
                        .satisfies(e ->
                                trace.write(Throwables.getStackTraceAsString(e).getBytes(ISO_8859_1)));
            }
        } finally {
            System.setErr(log);
        }
        try (Stream<Path> files = Files.walk(directory.resolve("data"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                trace.write(Files.readAllBytes(file));
            }
        }
        assertThat(trace.toString(ISO_8859_1))
                .contains("Blocking exchanges go to Dovetail", "Read the keys", "DovetailSnapshot", "DVJ1")
                .doesNotContain(RIGHT, WRONG);
    }
}
