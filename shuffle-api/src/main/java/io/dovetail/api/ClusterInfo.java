package io.dovetail.api;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableSortedMap;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.Map;

/** The options from which Flink's {@code ClusterClientFactory} derives a cluster's id. Standalone ones have none. */
public record ClusterInfo(Map<String, String> options) {
    public static final int MAX_VALUE_LENGTH = 253;

    private static final int MAX_KEY_LENGTH = 64;
    private static final int MAX_OPTIONS = 4;

    public ClusterInfo {
        checkArgument(options.size() <= MAX_OPTIONS, "a cluster is limited to %s options", MAX_OPTIONS);

        options.forEach((key, value) -> checkArgument(
                key.length() <= MAX_KEY_LENGTH && value.length() <= MAX_VALUE_LENGTH,
                "a cluster's option is limited to %s characters, and its value to %s",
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

    public ClusterInfo with(String key, String value) {
        Map<String, String> all = new HashMap<>(options);
        all.put(key, value);
        return new ClusterInfo(all);
    }

    public void writeTo(ByteBuf out) {
        Encoders.writeMap(out, options, Encoders::writeString, Encoders::writeString);
    }

    public static ClusterInfo read(ByteBuf in) {
        return new ClusterInfo(Encoders.readMap(in, Encoders::readString, Encoders::readString));
    }
}
