package io.dovetail.worker.config;

import io.dovetail.api.Spelling;
import io.dovetail.worker.config.Setting.RawValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Reads {@code DOVETAIL_*} variables. Other programs set such variables too, so an unknown one is never an error. */
final class Environment {
    /** Kubernetes sets NAME_PORT to this for each Service, and one may be named dovetail or dovetail-http. */
    private static final String SERVICE_LINK = "(tcp|udp|sctp)://.*";

    private static final int MAX_TYPING_ERRORS = 2;

    private Environment() {}

    /** Returns the values by key. */
    static Map<String, RawValue> read(Map<String, String> variables, Consumer<String> warnings) {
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
        List<String> known = Stream.concat(
                        Setting.ALL.stream().map(Setting::variable), Stream.of(WorkerSettings.FILE_VARIABLE))
                .toList();
        for (String name : ours.keySet()) {
            String nearest = Spelling.nearest(name, known);
            if (!name.equals(nearest) && Spelling.distance(name, nearest) <= MAX_TYPING_ERRORS) {
                warnings.accept("The variable " + name + " is unknown, and ignored. Did you mean " + nearest + "?");
            }
        }
        return given;
    }
}
