package io.dovetail.flink;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.dovetail.api.auth.Secret;
import io.dovetail.master.core.config.ClientCredentials;
import io.dovetail.master.core.config.DovetailOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.shuffle.NettyShuffleDescriptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A job with {@code dovetail.fallback} must not run quietly on Flink's own shuffle because of a wrong key. */
class RefusedKeyTest {
    private static final String SECRET = Secret.random().reveal();

    @TempDir
    Path directory;

    private PluginRig rig(boolean workerHasKeys, String tenant, String secret) throws Exception {
        Path keys = Files.writeString(directory.resolve("keys"), "etl=" + SECRET);
        Map<String, String> settings = new HashMap<>(Map.of(DovetailOptions.FALLBACK, "true"));
        if (!tenant.isEmpty()) {
            settings.putAll(Map.of(ClientCredentials.TENANT, tenant, ClientCredentials.SECRET, secret));
        }
        return new PluginRig(
                directory.resolve("data"),
                1,
                64,
                worker -> worker.with(c -> c.keys = Optional.of(keys).filter(file -> workerHasKeys)),
                settings);
    }

    @ParameterizedTest
    @CsvSource({"true, etl, false", "true, other, true", "true, '', false", "false, etl, true"})
    void aRefusedKeyFailsThePlacement(boolean workerHasKeys, String tenant, boolean isRightSecret) throws Exception {
        try (PluginRig rig = rig(
                workerHasKeys, tenant, isRightSecret ? SECRET : Secret.random().reveal())) {
            assertThatThrownBy(() -> rig.register(ResultPartitionType.BLOCKING, 0, 1))
                    .hasMessageContaining("key");
        }
    }

    @Test
    void theRightKeyAndNoWorkerFallsBack() throws Exception {
        try (PluginRig rig = rig(true, "etl", SECRET)) {
            rig.workers.get(0).close();

            await().until(() -> rig.register(ResultPartitionType.BLOCKING, 0, 1).getShuffleDescriptor()
                    instanceof NettyShuffleDescriptor);
        }
    }
}
