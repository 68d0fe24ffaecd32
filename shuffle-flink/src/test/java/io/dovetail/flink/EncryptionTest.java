package io.dovetail.flink;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.master.core.config.DovetailOptions;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EncryptionTest {
    @Test
    void aTaskManagerThatWouldEncryptFlinksShuffleDoesNotStartWithoutTls(@TempDir Path directory) throws Exception {
        try (PluginRig rig = new PluginRig(directory, 1, 1, 64)) {
            Configuration settings = Configuration.fromMap(Map.of(
                    DovetailOptions.WORKERS,
                    "127.0.0.1:" + rig.workers.get(0).port(),
                    "security.ssl.internal.enabled",
                    "true"));

            assertThatThrownBy(() -> rig.newEnvironment(settings, directory, 64))
                    .hasMessageContaining(DovetailOptions.TLS_CA);
        }
    }
}
