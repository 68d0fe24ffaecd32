package io.dovetail.worker.config;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import io.dovetail.api.WorkerAddress;
import io.dovetail.worker.common.Quantities;
import io.dovetail.worker.store.Quotas;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** One option of {@link WorkerConfig}: its names in the three sources, and its value as a user would write it. */
public record Setting(OptionSpec option) {
    /** All options in the order of declaration, with their default values. */
    public static final List<Setting> ALL = of(CommandSpec.forAnnotatedObject(new WorkerConfig()));

    static final String VARIABLE_PREFIX = "DOVETAIL_";
    /** The text given for an option, and its origin: the flag, the variable, or the file and line. */
    record RawValue(String origin, List<String> texts) {}

    static List<Setting> of(CommandSpec spec) {
        return spec.options().stream().map(Setting::new).toList();
    }

    public String flag() {
        return option.longestName();
    }

    public String key() {
        return flag().substring("--".length());
    }

    public String variable() {
        return VARIABLE_PREFIX + CharMatcher.anyOf(".-").replaceFrom(key().toUpperCase(Locale.ROOT), '_');
    }

    /** Where only one text can be given, commas separate the values of a list. */
    List<String> split(String text) {
        return option.isMultiValue()
                ? Splitter.on(',').trimResults().omitEmptyStrings().splitToList(text)
                : List.of(text);
    }

    /** The value of an option that is no list, or empty if it has none. */
    public String valueText() {
        return String.join("", values()).replaceFirst("^" + Converters.NONE + "$", "");
    }

    List<String> values() {
        Object value = option.getValue();
        return value instanceof List<?> list
                ? list.stream().map(String::valueOf).toList()
                : List.of(format(value));
    }

    private String format(Object value) {
        if (value instanceof Optional<?> optional) {
            return optional.map(this::format).orElse(option.auxiliaryTypes()[0] == Path.class ? Converters.NONE : "");
        }
        if (value instanceof Long bytes) {
            boolean isNoLimit = bytes == Quotas.UNLIMITED && bytes.equals(option.initialValue());
            return isNoLimit ? Converters.NONE : Quantities.formatBytes(bytes);
        }
        if (value instanceof Duration time) {
            return Quantities.formatDuration(time);
        }
        if (value instanceof InetAddress address) {
            return InetAddresses.toAddrString(address);
        }
        return value instanceof WorkerAddress address && address.port() == 0 ? address.host() : value.toString();
    }
}
