package io.dovetail.master;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.ClusterInfo;
import io.dovetail.api.SafeText;
import io.dovetail.master.core.history.RunInfo;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.flink.client.deployment.StandaloneClientFactory;
import org.apache.flink.client.deployment.StandaloneClusterId;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.kubernetes.KubernetesClusterClientFactory;
import org.apache.flink.kubernetes.configuration.KubernetesConfigOptions;
import org.apache.flink.yarn.YarnClusterClientFactory;
import org.apache.flink.yarn.YarnConfigKeys;
import org.junit.jupiter.api.Test;

/** A cluster's options, after a trip through a snapshot, lead Flink's own factories back to that cluster. */
class ClusterInfoReaderTest {
    private static final String APPLICATION = "application_1700000000000_0042";

    private static Configuration roundTrip(Map<String, String> settings, Map<String, String> environment)
            throws IOException {
        ClusterInfo cluster = ClusterInfoReader.of(Configuration.fromMap(settings), environment);
        ClusterInfo restored =
                RunInfo.decode(new RunInfo(1, 2, 3, cluster).encode()).cluster();
        assertThat(restored).isEqualTo(cluster).hasSameHashCodeAs(cluster);
        return Configuration.fromMap(restored.options());
    }

    @Test
    void kubernetes() throws IOException {
        Configuration found = roundTrip(
                Map.of("kubernetes.cluster-id", "nightly", "kubernetes.namespace", "etl", "rest.port", "1"), Map.of());

        assertThat(new KubernetesClusterClientFactory().getClusterId(found)).isEqualTo("nightly");
        assertThat(found.get(KubernetesConfigOptions.NAMESPACE)).isEqualTo("etl");
        assertThat(found.keySet()).hasSize(2);
        assertThat(roundTrip(Map.of("kubernetes.cluster-id", "nightly"), Map.of())
                        .toMap())
                .containsEntry("kubernetes.namespace", KubernetesConfigOptions.NAMESPACE.defaultValue());
    }

    @Test
    void yarn() throws IOException {
        for (Configuration found : List.of(
                roundTrip(Map.of("yarn.application.id", APPLICATION), Map.of()),
                roundTrip(Map.of(), Map.of(YarnConfigKeys.ENV_APP_ID, APPLICATION)))) {
            assertThat(new YarnClusterClientFactory().getClusterId(found)).hasToString(APPLICATION);
        }
    }

    @Test
    void standalone() throws IOException {
        Configuration found = roundTrip(Map.of("rest.port", "1"), Map.of());

        assertThat(found.keySet()).isEmpty();
        assertThat(new StandaloneClientFactory().getClusterId(found)).isEqualTo(StandaloneClusterId.getInstance());
    }

    @Test
    void overlongTextIsCutBetweenCharacters() {
        assertThat(SafeText.clip("ab😀cd", 4)).isEqualTo("ab…");
        assertThat(SafeText.clip("ab😀cd", 5)).isEqualTo("ab😀…");
        assertThat(SafeText.clip("ab😀cd", 6)).isEqualTo("ab😀cd");
    }
}
