package io.dovetail.spark.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.api.BadSettingException;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SparkSettingsTest {
    private static final String TRACKING = "spark.dynamicAllocation.shuffleTracking.enabled";
    private static final String IO_PLUGIN = "spark.shuffle.sort.io.plugin.class";

    private final SparkConf conf = new SparkConf(false).set("spark.dovetail.workers", "host");

    private void adjust() {
        SparkSettings.adjust(conf, new SparkOptions(conf), "ours");
    }

    @Test
    void makesStorageReliableAndStopsTrackingShuffles() {
        conf.set(IO_PLUGIN, LocalDiskShuffleDataIO.class.getName());
        adjust();
        adjust();

        assertThat(conf.get(IO_PLUGIN)).isEqualTo("ours");
        assertThat(conf.get(TRACKING)).isEqualTo("false");
    }

    @Test
    void leavesTrackingToSparkIfExecutorsMayHoldData() {
        conf.set("spark.dovetail.fallback", "true");
        adjust();

        assertThat(conf.contains(TRACKING)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "spark.shuffle.push.enabled, true, Set it to false",
        IO_PLUGIN + ", other.ShuffleDataIO, Remove the setting",
        "spark.network.crypto.enabled, true, in the clear",
        "spark.ssl.rpc.enabled, true, in the clear",
        "spark.authenticate.enableSaslEncryption, true, in the clear"
    })
    void refuses(String key, String value, String advice) {
        conf.set(key, value);

        assertThatThrownBy(this::adjust).isInstanceOf(BadSettingException.class).hasMessageContainingAll(key, advice);
    }

    @ParameterizedTest
    @CsvSource({"spark.dovetail.tls.ca, ca.pem", "spark.io.encryption.enabled, true"})
    void acceptsAnEncryptedNetworkIfItsOwnDataIsEncrypted(String key, String value) {
        conf.set("spark.network.crypto.enabled", "true").set(key, value);
        adjust();

        assertThat(conf.get(IO_PLUGIN)).isEqualTo("ours");
    }
}
