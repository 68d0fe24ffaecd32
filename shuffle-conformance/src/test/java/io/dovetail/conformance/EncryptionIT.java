package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.shuffle.ShuffleMasterContextImpl;
import org.apache.flink.runtime.shuffle.ShuffleServiceLoader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIf;

/** Where Flink would encrypt its own shuffle, Dovetail does not start without TLS. */
class EncryptionIT {
    @Test
    void internalSslNeedsDovetailsTls() {
        assertRefused("security.ssl.internal.enabled");
    }

    @Test
    @DisabledIf("io.dovetail.conformance.Build#isFlink2")
    void soDoesTheKeyThatFlink2Dropped() {
        assertRefused("security.ssl.enabled");
    }

    private static void assertRefused(String key) {
        Configuration settings = Configuration.fromMap(Map.of(
                "shuffle-service-factory.class",
                Build.FACTORY,
                "dovetail.workers",
                Workers.shared().addresses(),
                key,
                "true"));

        assertThatThrownBy(() -> ShuffleServiceLoader.loadShuffleServiceFactory(settings)
                        .createShuffleMaster(new ShuffleMasterContextImpl(settings, failure -> {})))
                .hasMessageContaining("dovetail.tls.ca");
    }
}
