package io.dovetail.worker.config;

import static com.google.common.base.Preconditions.checkArgument;

import com.fasterxml.jackson.databind.node.TextNode;
import io.dovetail.api.BadSettingException;
import io.dovetail.api.Spelling;
import io.dovetail.worker.config.Setting.RawValue;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** The settings in effect: a flag wins over a variable, that over the file, and that over the default. */
public final class WorkerSettings {
    public static final String FILE_FLAG = "--config";
    public static final String FILE_VARIABLE = "DOVETAIL_CONFIG";

    private static final Pattern INVISIBLE = Pattern.compile("[\\x7F-\\xA0\\p{Z}\\p{Cf}\\uFFFE\\uFFFF&&[^ ]]");
    private static final long LEAST_MEMORY_BYTES = 128 << 20;
    private static final int MAX_TYPING_ERRORS = 2;

    /** Kubernetes sets NAME_PORT to this for each Service, and one may be named dovetail or dovetail-http. */
    private static final String SERVICE_LINK = "(tcp|udp|sctp)://.*";

    private final Map<String, RawValue> given;
    private final WorkerConfig config = new WorkerConfig();
    private final CommandLine parser = Converters.registerOn(new CommandLine(config));
    /** The origin of the value that picocli is converting. */
    private String converting = "";

    private WorkerSettings(Map<String, RawValue> given) {
        this.given = given;
        try {
            parser.setInterpolateVariables(false)
                    .setDefaultValueProvider(option -> textOf(new Setting((OptionSpec) option)))
                    .parseArgs();
        } catch (ParameterException e) {
            throw new BadSettingException(converting + ": "
                    + Objects.requireNonNullElse(e.getCause(), e).getMessage());
        }
        if (config.dirs.isEmpty()) {
            throw new BadSettingException("Missing --dir DIR, which says where the worker keeps its data");
        }
        if (config.objectStoreUrl.isEmpty()
                && (config.objectStoreRegion.isPresent() || config.objectStoreEndpoint.isPresent())) {
            throw new BadSettingException(
                    "Missing --object-store.url s3://BUCKET/PREFIX, without which its region and endpoint do nothing");
        }
        if (config.port == config.httpPort && config.port != 0) {
            throw new BadSettingException("--port and --http-port are both " + config.port + ", and must differ (from "
                    + originOf("port") + " and " + originOf("http-port") + ")");
        }
    }

    private @Nullable String textOf(Setting setting) {
        RawValue value = given.get(setting.key());
        converting = originOf(setting.key());
        List<String> texts = value == null ? List.of() : value.texts();
        // picocli would take its own marker for "no value", and silently use the default.
        checkArgument(
                texts.stream().noneMatch(text -> text.equals(Option.NULL_VALUE) || text.contains(Converters.SEPARATOR)),
                "it is not a value");
        return texts.isEmpty() ? null : String.join(Converters.SEPARATOR, texts);
    }

    /**
     * Reads all three sources, or throws a {@link BadSettingException} that names the wrong flag, variable or line.
     * {@code flags} has the command line's values by key, and {@code file} is the value of {@link #FILE_FLAG}.
     */
    public static WorkerSettings resolve(
            Map<String, List<String>> flags,
            Map<String, String> environment,
            @Nullable String file,
            Consumer<String> warnings) {
        Map<String, RawValue> given = new HashMap<>();
        if (file != null) {
            given.putAll(SettingsFile.read(path(FILE_FLAG, file), warnings));
        } else if (environment.containsKey(FILE_VARIABLE)) {
            given.putAll(SettingsFile.read(path(FILE_VARIABLE, environment.get(FILE_VARIABLE)), warnings));
        }
        given.putAll(readVariables(environment, warnings));
        flags.forEach((key, values) -> given.put(key, new RawValue("--" + key, values)));
        WorkerSettings settings = new WorkerSettings(given);
        settings.checkHeap(warnings);
        return settings;
    }

    /** Returns the values by key. Other programs set {@code DOVETAIL_*} too, so an unknown variable is no error. */
    private static Map<String, RawValue> readVariables(Map<String, String> variables, Consumer<String> warnings) {
        Map<String, String> ours = new TreeMap<>(variables);
        ours.keySet().removeIf(name -> !name.startsWith(Setting.VARIABLE_PREFIX));
        ours.entrySet()
                .removeIf(entry ->
                        entry.getKey().endsWith("_PORT") && entry.getValue().matches(SERVICE_LINK));
        Map<String, RawValue> given = new HashMap<>();
        for (Setting setting : Setting.ALL) {
            String text = ours.remove(setting.variable());
            if (text != null) {
                given.put(setting.key(), new RawValue(setting.variable(), setting.split(text)));
            }
        }
        List<String> known = Stream.concat(Setting.ALL.stream().map(Setting::variable), Stream.of(FILE_VARIABLE))
                .toList();
        for (String name : ours.keySet()) {
            String nearest = Spelling.nearest(name, known);
            if (!name.equals(nearest) && Spelling.distance(name, nearest) <= MAX_TYPING_ERRORS) {
                warnings.accept("The variable " + name + " is unknown, and ignored. Did you mean " + nearest + "?");
            }
        }
        return given;
    }

    /** Only warns, since the job store's cache grows only as far as there are jobs to fill it. */
    private void checkHeap(Consumer<String> warnings) {
        long heap = Runtime.getRuntime().maxMemory();
        // Some collectors report an eighth less than -Xmx.
        if (Math.min(heap, io.netty.util.internal.PlatformDependent.maxDirectMemory()) < LEAST_MEMORY_BYTES * 7 / 8) {
            warnings.accept("A worker needs at least -Xmx128m and -XX:MaxDirectMemorySize=128m, or its clients can"
                    + " make it run out of memory. Raise them in DOVETAIL_JAVA_OPTS.");
        }
        if (config.jobStoreCacheBytes > heap / 2) {
            warnings.accept("jobstore.cache-size is over half of the heap of " + (heap >> 20)
                    + " MB, so a full cache may stop the worker. Lower it, or raise -Xmx in DOVETAIL_JAVA_OPTS.");
        }
    }

    public WorkerConfig config() {
        return config;
    }

    /** Returns the settings as a file would have them, each with a comment that says where it came from. */
    public List<String> describe() {
        return Setting.of(parser.getCommandSpec()).stream().map(this::describe).toList();
    }

    private String describe(Setting setting) {
        String text = setting.values().stream().map(WorkerSettings::asYaml).collect(Collectors.joining(", "));
        return setting.key() + ": " + (setting.option().isMultiValue() ? "[" + text + "]" : text) + "  # "
                + originOf(setting.key());
    }

    private static String asYaml(String value) {
        if (value.matches("[\\w/][\\w/. -]*") && !value.matches("(?i)null|.*-( .*)?")) {
            return value;
        }
        // JSON leaves these characters unescaped, and YAML would refuse or change them.
        String json = new TextNode(value).toString();
        return INVISIBLE
                .matcher(json)
                .replaceAll(found -> found.group()
                        .chars()
                        .mapToObj(unit -> "\\\\u" + HexFormat.of().toHexDigits((char) unit))
                        .collect(Collectors.joining()));
    }

    private String originOf(String key) {
        RawValue value = given.get(key);
        return value == null ? "the default" : value.origin();
    }

    private static Path path(String where, String text) {
        try {
            return Converters.path(text);
        } catch (IllegalArgumentException e) {
            throw new BadSettingException(where + ": " + e.getMessage());
        }
    }
}
