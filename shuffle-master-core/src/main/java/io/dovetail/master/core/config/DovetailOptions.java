package io.dovetail.master.core.config;

import static com.google.common.base.Preconditions.checkArgument;
import static io.dovetail.master.core.config.ClientCredentials.SECRET;
import static io.dovetail.master.core.config.ClientCredentials.SECRET_FILE;
import static io.dovetail.master.core.config.ClientCredentials.TENANT;

import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import com.google.common.primitives.Ints;
import io.dovetail.api.BadSettingException;
import io.dovetail.api.Engine;
import io.dovetail.api.Leases;
import io.dovetail.api.SafeText;
import io.dovetail.api.Spelling;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.block.Codec;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.api.tls.PemFile;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * The {@code dovetail.*} settings of a cluster.
 *
 * @param job the defaults of the cluster's jobs
 * @param zone the zone of this TaskManager, or empty
 */
public record DovetailOptions(List<WorkerAddress> workers, JobOptions job, Optional<Path> tlsCa, String zone) {
    public static final String WORKERS = "dovetail.workers";
    public static final String ENABLED = "dovetail.enabled";
    public static final String FALLBACK = "dovetail.fallback";
    public static final String REPLICAS = "dovetail.replicas";
    public static final String BACKUP = "dovetail.backup";
    public static final String COMPRESSION = "dovetail.compression";
    public static final String LEASE = "dovetail.lease";
    public static final String WORKER_WAIT = "dovetail.worker-wait";

    public static final String ZONE = "dovetail.zone";
    public static final String TLS_CA = "dovetail.tls.ca";
    public static final List<String> KEYS = List.of(
            WORKERS,
            ENABLED,
            FALLBACK,
            REPLICAS,
            BACKUP,
            COMPRESSION,
            LEASE,
            WORKER_WAIT,
            ZONE,
            TENANT,
            SECRET,
            SECRET_FILE,
            TLS_CA);

    /** The keys that no job may set. */
    static final List<String> CLUSTER_KEYS = List.of(WORKERS, ZONE, TENANT, SECRET, SECRET_FILE, TLS_CA);

    private static final String PREFIX = "dovetail.";
    private static final int MAX_REPLICAS = 8;

    private record Source(Map<String, String> values, Engine engine) {}

    /**
     * Throws a {@link BadSettingException} that names the key, the value and the form expected. {@code parseDuration}
     * is the engine's own parser, so that durations are written as in its other settings. The keys
     * lack the engine's prefix.
     */
    public static DovetailOptions from(
            Map<String, String> values, Engine engine, Function<String, Duration> parseDuration) {
        new TreeSet<>(values.keySet()).forEach(key -> checkSpelling(key, engine));
        Source all = new Source(values, engine);
        if (!values.containsKey(WORKERS)) {
            throw new BadSettingException("The setting " + engine.key(WORKERS) + " is missing. Expected "
                    + WorkerAddress.EXPECTED_FORM + ", as in '" + engine.key(WORKERS)
                    + (engine == Engine.FLINK ? ": " : "=") + "host1:" + WorkerAddress.DEFAULT_PORT
                    + ",host2'.");
        }

        String codecs = Arrays.toString(Codec.values()).toLowerCase(Locale.ROOT);
        JobOptions job = new JobOptions(
                parse(all, ENABLED, "true", "true or false", DovetailOptions::parseBoolean),
                parse(all, FALLBACK, "false", "true or false", DovetailOptions::parseBoolean),
                parse(all, REPLICAS, "1", "a whole number from 1 to " + MAX_REPLICAS, DovetailOptions::parseReplicas),
                parse(all, BACKUP, "false", "true or false", DovetailOptions::parseBoolean),
                parse(all, COMPRESSION, "lz4", "one of " + codecs, DovetailOptions::parseCodec),
                duration(all, LEASE, "10 min", "5 s", Leases.MAX.toDays() + " d", parseDuration),
                duration(all, WORKER_WAIT, "30 s", "1 s", "1 h", parseDuration));
        return new DovetailOptions(
                parse(all, WORKERS, "", WorkerAddress.EXPECTED_FORM, WorkerAddress::parseList),
                job,
                values.containsKey(TLS_CA)
                        ? Optional.of(parse(all, TLS_CA, "", "the path of a PEM file", PemFile::pathOf))
                        : Optional.empty(),
                parse(all, ZONE, "", WorkerLocation.ZONE_FORM, DovetailOptions::parseZone));
    }

    /** Reads the file, and throws a {@link BadSettingException} if it cannot be used. */
    public ClientTls openTls(Engine engine) {
        try {
            return tlsCa.isEmpty() ? ClientTls.OFF : ClientTls.trusting(new PemFile(engine.key(TLS_CA), tlsCa.get()));
        } catch (IOException e) {
            throw new BadSettingException("The setting " + e.getMessage());
        }
    }

    private static String parseZone(String text) {
        checkArgument(WorkerLocation.isZone(text), "it is too long, or has another character");
        return WorkerLocation.zoneOf(text);
    }

    /** The value is left out of the message, since a misspelt key may hold a secret. */
    private static void checkSpelling(String key, Engine engine) {
        if (KEYS.contains(key)) {
            return;
        }
        String lowerCase = key.toLowerCase(Locale.ROOT);
        String nearest = Spelling.nearest(lowerCase, KEYS);
        if (lowerCase.startsWith(PREFIX) || Spelling.distance(lowerCase, nearest) <= 2) {
            throw new BadSettingException("The setting " + engine.key(key) + " is unknown. Did you mean "
                    + engine.key(nearest) + "? Dovetail's settings are "
                    + String.join(", ", Lists.transform(KEYS, engine::key)) + ".");
        }
    }

    private static <T> T parse(Source all, String key, String byDefault, String expected, Function<String, T> parser) {
        String value = all.values.getOrDefault(key, byDefault);
        try {
            return parser.apply(value.strip());
        } catch (IllegalArgumentException | ArithmeticException e) {
            throw new BadSettingException("The setting " + all.engine.key(key) + " has the bad value "
                    + SafeText.quote(value) + ": " + e.getMessage() + ". Expected " + expected + ".");
        }
    }

    private static boolean parseBoolean(String text) {
        checkArgument(text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"), "it is neither");
        return Boolean.parseBoolean(text);
    }

    private static int parseReplicas(String text) {
        Integer replicas = Ints.tryParse(text);
        checkArgument(replicas != null, "it is not a whole number");
        checkArgument(replicas >= 1 && replicas <= MAX_REPLICAS, "it is out of range");
        return replicas;
    }

    private static Codec parseCodec(String text) {
        return Arrays.stream(Codec.values())
                .filter(codec -> codec.name().equalsIgnoreCase(text))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("there is no such codec"));
    }

    private static Duration duration(
            Source all, String key, String byDefault, String min, String max, Function<String, Duration> parser) {
        String expected = "a number and a unit, from " + min + " to " + max + ", such as '" + byDefault + "'";
        return parse(all, key, byDefault, expected, text -> {
            Duration duration = parser.apply(text);
            checkArgument(Range.closed(parser.apply(min), parser.apply(max)).contains(duration), "it is out of range");
            return duration;
        });
    }
}
