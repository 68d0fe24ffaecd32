package io.dovetail.spark.config;

import io.dovetail.api.BadSettingException;
import io.dovetail.api.Engine;
import io.dovetail.api.SafeText;
import io.dovetail.master.core.config.DovetailOptions;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sets those of Spark's own settings that Dovetail needs, and refuses those that it cannot work with. */
public final class SparkSettings {
    private static final Logger LOG = LoggerFactory.getLogger(SparkSettings.class);
    private static final String IO_PLUGIN = "spark.shuffle.sort.io.plugin.class";
    private static final String TRACKING = "spark.dynamicAllocation.shuffleTracking.enabled";
    private static final String PUSH = "spark.shuffle.push.enabled";
    private static final String SERVICE_REMOVES = "spark.shuffle.service.removeShuffle";

    private SparkSettings() {}

    /** For the driver, whose {@code SparkContext} reads these settings after it has built the shuffle manager. */
    public static void adjust(SparkConf conf, SparkOptions options, String ioPlugin) {
        if (conf.getBoolean(PUSH, false)) {
            throw new BadSettingException("The setting " + PUSH
                    + " pushes the executors' shuffle files, and Dovetail writes none. Set it to false.");
        }
        String given = conf.get(IO_PLUGIN, ioPlugin).strip();
        if (!given.equals(ioPlugin) && !given.equals(LocalDiskShuffleDataIO.class.getName())) {
            throw new BadSettingException(
                    "The setting " + IO_PLUGIN + " names " + SafeText.quote(given)
                            + ", with which Spark would not know that Dovetail's data outlives the executors. Remove the setting.");
        }
        checkEncryption(conf, options);
        conf.set(IO_PLUGIN, ioPlugin);
        // After a fallback, executors do hold data.
        if (!options.job().fallback()) {
            conf.setIfMissing(TRACKING, "false");
            if (conf.getBoolean("spark.dynamicAllocation.enabled", false) && conf.getBoolean(TRACKING, false)) {
                LOG.warn(
                        "{} keeps idle executors for shuffle data that they do not hold. Remove the setting.",
                        TRACKING);
            }
        }
        if (conf.getBoolean("spark.shuffle.service.enabled", false) && conf.getBoolean(SERVICE_REMOVES, true)) {
            LOG.warn(
                    "Set {} to false, or Spark may log an error for each shuffle that it looks for on its external shuffle service.",
                    SERVICE_REMOVES);
        }
    }

    /** Spark's own shuffle travels over its RPC layer, so these settings encrypt it too. */
    private static void checkEncryption(SparkConf conf, SparkOptions options) {
        if (options.hasTls() || conf.getBoolean("spark.io.encryption.enabled", false)) {
            return;
        }
        for (String key : List.of(
                "spark.network.crypto.enabled", "spark.authenticate.enableSaslEncryption", "spark.ssl.rpc.enabled")) {
            if (conf.getBoolean(key, false)) {
                String ca = Engine.SPARK.key(DovetailOptions.TLS_CA);
                throw new BadSettingException("Spark encrypts its shuffle on the network (" + key + "), but " + ca
                        + " is not set, so Dovetail would send the same data in the clear. Give the workers a certificate and set "
                        + ca + ", or set spark.io.encryption.enabled to true.");
            }
        }
    }
}
