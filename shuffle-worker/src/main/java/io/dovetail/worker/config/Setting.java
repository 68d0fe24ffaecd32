package io.dovetail.worker.config;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * One option of a worker. Its flag and its variable follow from its key in the file.
 *
 * @param label stands for the value in the help
 * @param byDefault the default as one would write it, or empty if there is none
 * @param apply throws {@link IllegalArgumentException} for a bad value
 * @param show gives the value in effect, in a form that {@code apply} takes
 */
public record Setting(
        String key,
        String label,
        boolean isList,
        String byDefault,
        String description,
        BiConsumer<WorkerConfig.Builder, List<String>> apply,
        Function<WorkerConfig, List<String>> show) {
    static final String VARIABLE_PREFIX = "DOVETAIL_";

    /** The label of a setting whose flag needs no value. */
    static final String SWITCH = "true|false";

    private static final Splitter COMMAS = Splitter.on(',').trimResults().omitEmptyStrings();

    public boolean isSwitch() {
        return label.equals(SWITCH);
    }

    public String flag() {
        return "--" + key;
    }

    public String variable() {
        return VARIABLE_PREFIX + CharMatcher.anyOf(".-").replaceFrom(key.toUpperCase(Locale.ROOT), '_');
    }

    /** Where only one text can be given, commas separate the values of a list. */
    List<String> split(String text) {
        return isList ? COMMAS.splitToList(text) : List.of(text);
    }
}
