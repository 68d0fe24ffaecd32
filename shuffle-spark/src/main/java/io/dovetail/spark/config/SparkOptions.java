package io.dovetail.spark.config;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import io.dovetail.api.BadSettingException;
import io.dovetail.api.Engine;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.block.Codec;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.master.core.config.ClientCredentials;
import io.dovetail.master.core.config.DovetailOptions;
import io.dovetail.master.core.config.JobOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.ConfigReader;
import org.apache.spark.network.util.JavaUtils;
import scala.Tuple2;

/** Reads Dovetail's settings from Spark's configuration, in which each has the prefix {@code spark.}. */
public final class SparkOptions {
    private static final String PREFIX = Engine.SPARK.key("");

    private final Map<String, String> values = new HashMap<>();
    private final DovetailOptions options;

    /** Throws a {@link BadSettingException} for a bad value or an unknown key. It opens no file. */
    public SparkOptions(SparkConf conf) {
        for (Tuple2<String, String> setting : conf.getAll()) {
            if (setting._1().startsWith(PREFIX)) {
                values.put(setting._1().substring(PREFIX.length()), setting._2());
            }
        }
        values.putIfAbsent(DovetailOptions.COMPRESSION, compressionOf(conf));
        values.computeIfPresent(DovetailOptions.ZONE, (key, zone) -> expand(zone));
        options = DovetailOptions.from(values, Engine.SPARK, SparkOptions::parseDuration);
    }

    private static String compressionOf(SparkConf conf) {
        if (!conf.getBoolean("spark.shuffle.compress", true)) {
            return Codec.NONE.name();
        }
        String codec = conf.get("spark.io.compression.codec", "").toLowerCase(Locale.ROOT);
        return (codec.contains("zstd") ? Codec.ZSTD : Codec.LZ4).name();
    }

    /**
     * All executors get the same settings, so one of their own can only come from a reference such as {@code
     * ${env:ZONE}}. A process that lacks the variable, as the driver may, has no zone.
     */
    private static String expand(String zone) {
        String expanded = new ConfigReader(Map.of()).substitute(zone);
        return expanded.contains("${") ? "" : expanded;
    }

    /** Spark takes a number without a unit as seconds in some settings and as milliseconds in others. */
    private static Duration parseDuration(String text) {
        checkArgument(!text.matches("\\d+"), "it has no unit");
        try {
            return Duration.ofMillis(
                    JavaUtils.timeStringAsMs(CharMatcher.whitespace().removeFrom(text)));
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("it is not a whole number of ms, s, min, h or d", e);
        }
    }

    public JobOptions job() {
        return options.job();
    }

    public List<WorkerAddress> workers() {
        return options.workers();
    }

    public String zone() {
        return options.zone();
    }

    public boolean hasTls() {
        return options.tlsCa().isPresent();
    }

    public ClientTls openTls() {
        return options.openTls(Engine.SPARK);
    }

    public ClientCredentials credentials() {
        return ClientCredentials.from(values, Engine.SPARK);
    }

    /** The application's settings in effect, as its user would write them. */
    public Map<String, String> toMap() {
        Map<String, String> settings = new LinkedHashMap<>();
        job().toMap().forEach((key, value) -> settings.put(Engine.SPARK.key(key), value));
        return settings;
    }
}
