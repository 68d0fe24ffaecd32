package io.dovetail.worker.config;

import io.dovetail.api.SafeText;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads {@code DOVETAIL_*} variables. Others put variables there too, so an unknown one is never an error. */
final class Environment {
    /** Kubernetes sets NAME_PORT to this for each Service, and one may be named dovetail or dovetail-http. */
    private static final Pattern SERVICE_LINK = Pattern.compile("(tcp|udp|sctp)://.*");

    private static final int MAX_TYPING_ERRORS = 2;

    private Environment() {}

    static Map<Setting, RawValue> read(Map<String, String> variables, Consumer<String> warnings) {
        Map<String, String> ours = new TreeMap<>(variables);
        ours.entrySet()
                .removeIf(variable -> !variable.getKey().startsWith(Setting.VARIABLE_PREFIX)
                        || (variable.getKey().endsWith("_PORT")
                                && SERVICE_LINK.matcher(variable.getValue()).matches()));
        Map<Setting, RawValue> given = new HashMap<>();
        for (Setting setting : WorkerOptions.ALL) {
            String text = ours.remove(setting.variable());
            if (text != null) {
                given.put(setting, new RawValue(setting.variable(), setting.split(text)));
            }
        }
        List<String> known = Stream.concat(
                        WorkerOptions.ALL.stream().map(Setting::variable), Stream.of(WorkerSettings.FILE_VARIABLE))
                .toList();
        for (String name : ours.keySet()) {
            String nearest = SafeText.nearest(name, known);
            if (!name.equals(nearest) && SafeText.distance(name, nearest) <= MAX_TYPING_ERRORS) {
                warnings.accept("The variable " + name + " is unknown, and ignored. Did you mean " + nearest + "?");
            }
        }
        return given;
    }
}
