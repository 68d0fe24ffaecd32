package io.dovetail.api;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableSortedMap;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.Map;

/**
 * Which Flink cluster owns a job, as the options that Flink's {@code ClusterClientFactory#getClusterId} needs to find
 * that cluster again. A standalone cluster needs none. Immutable.
 */
public record ClusterInfo(Map<String, String> options) {
    public static final int MAX_VALUE_LENGTH = 253;

    private static final int MAX_KEY_LENGTH = 64;
    private static final int MAX_OPTIONS = 4;

    public ClusterInfo {
        checkArgument(options.size() <= MAX_OPTIONS, "a cluster is limited to %s options", MAX_OPTIONS);
        String limit = "a cluster's option is limited to %s characters, and its value to %s";
        options.forEach((key, value) -> checkArgument(
                key.length() <= MAX_KEY_LENGTH && value.length() <= MAX_VALUE_LENGTH,
                limit,
                MAX_KEY_LENGTH,
                MAX_VALUE_LENGTH));
        options = ImmutableSortedMap.copyOf(options);
    }

    public static ClusterInfo empty() {
        return new ClusterInfo(Map.of());
    }

    public static ClusterInfo of(String key, String value) {
        return new ClusterInfo(Map.of(key, value));
    }

    /** Returns a copy with this option too. */
    public ClusterInfo with(String key, String value) {
        Map<String, String> all = new HashMap<>(options);
        all.put(key, value);
        return new ClusterInfo(all);
    }

    public Map<String, String> getOptions() {
        return options;
    }

    public void writeTo(ByteBuf out) {
        Encoders.writeMap(out, options, Encoders::writeString, Encoders::writeString);
    }

    public static ClusterInfo read(ByteBuf in) {
        return new ClusterInfo(Encoders.readMap(in, Encoders::readString, Encoders::readString));
    }
}
