package io.dovetail.worker.config;

import com.fasterxml.jackson.databind.node.TextNode;
import io.dovetail.worker.common.BadSettingException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The settings in effect: a flag wins over a variable, that over the file, and that over the default. */
public final class WorkerSettings {
    public static final String FILE_FLAG = "--config";
    public static final String FILE_VARIABLE = "DOVETAIL_CONFIG";

    private static final Pattern INVISIBLE = Pattern.compile("[\\x7F-\\xA0\\u2028\\u2029\\uFEFF\\uFFFE\\uFFFF]");
    private static final long LEAST_MEMORY_BYTES = 128 << 20;

    private final Map<Setting, RawValue> given;
    private final WorkerConfig config;

    private WorkerSettings(Map<Setting, RawValue> given) {
        this.given = given;
        WorkerConfig.Builder builder = WorkerConfig.builder();
        WorkerOptions.ALL.stream().filter(given::containsKey).forEach(setting -> apply(setting, builder));
        if (origin(WorkerOptions.DIR).values().isEmpty()) {
            throw new BadSettingException("Missing --dir FOLDER, which says where the worker keeps its data");
        }
        config = builder.build();
        if (config.port() == config.httpPort() && config.port() != 0) {
            throw new BadSettingException(
                    "--port and --http-port are both " + config.port() + ", and must differ (from "
                            + origin(WorkerOptions.PORT).where() + " and "
                            + origin(WorkerOptions.HTTP_PORT).where() + ")");
        }
    }

    /**
     * Reads and checks all three sources.
     *
     * @param file the value of {@link #FILE_FLAG}, if that was given
     * @throws BadSettingException naming the flag, variable or line that is wrong
     */
    public static WorkerSettings resolve(
            Map<Setting, List<String>> flags,
            Map<String, String> environment,
            @Nullable String file,
            Consumer<String> warnings) {
        Map<Setting, RawValue> given = new HashMap<>();
        if (file != null) {
            given.putAll(SettingsFile.read(path(FILE_FLAG, file)));
        } else if (environment.containsKey(FILE_VARIABLE)) {
            given.putAll(SettingsFile.read(path(FILE_VARIABLE, environment.get(FILE_VARIABLE))));
        }
        given.putAll(Environment.read(environment, warnings));
        flags.forEach((setting, values) -> given.put(setting, new RawValue(setting.flag(), values)));
        WorkerSettings settings = new WorkerSettings(given);
        settings.checkHeap(warnings);
        return settings;
    }

    /** Not an error, since the cache takes only as much as there are jobs to fill it. */
    private void checkHeap(Consumer<String> warnings) {
        long heap = Runtime.getRuntime().maxMemory();
        // Some collectors report an eighth less than -Xmx.
        if (Math.min(heap, io.netty.util.internal.PlatformDependent.maxDirectMemory()) < LEAST_MEMORY_BYTES * 7 / 8) {
            warnings.accept("A worker needs at least -Xmx128m and -XX:MaxDirectMemorySize=128m, or its clients can"
                    + " make it run out of memory. Raise them in DOVETAIL_JAVA_OPTS.");
        }
        if (config.jobStoreCacheBytes() > heap / 2) {
            warnings.accept(WorkerOptions.CACHE_SIZE.key() + " is over half of the heap of " + (heap >> 20)
                    + " MB, so a full cache may stop the worker. Lower it, or raise -Xmx in DOVETAIL_JAVA_OPTS.");
        }
    }

    public WorkerConfig config() {
        return config;
    }

    /** Returns the settings as a file would have them, each with a comment that says where it came from. */
    public List<String> describe() {
        return WorkerOptions.ALL.stream().map(this::describe).toList();
    }

    private String describe(Setting setting) {
        List<String> values = setting.show().apply(config);
        String text = values.stream().map(WorkerSettings::asYaml).collect(Collectors.joining(", "));
        return setting.key() + ": " + (setting.isList() ? "[" + text + "]" : text) + "  # "
                + origin(setting).where();
    }

    private static String asYaml(String value) {
        if (value.matches("[\\w/][\\w/. -]*") && !value.equalsIgnoreCase("null")) {
            return value;
        }
        // JSON lets these stand as they are, and YAML would refuse or change them.
        return INVISIBLE
                .matcher(new TextNode(value).toString())
                .replaceAll(found ->
                        "\\\\u" + HexFormat.of().toHexDigits(found.group().charAt(0)));
    }

    private RawValue origin(Setting setting) {
        return given.getOrDefault(setting, new RawValue("the default", List.of()));
    }

    private void apply(Setting setting, WorkerConfig.Builder builder) {
        try {
            setting.apply().accept(builder, origin(setting).values());
        } catch (IllegalArgumentException e) {
            throw new BadSettingException(origin(setting).where() + ": " + e.getMessage());
        }
    }

    private static Path path(String where, String text) {
        try {
            return Values.path(text);
        } catch (IllegalArgumentException e) {
            throw new BadSettingException(where + ": " + e.getMessage());
        }
    }
}
