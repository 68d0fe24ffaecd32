package io.dovetail.worker.config;

import io.dovetail.api.BadSettingException;
import io.dovetail.api.Spelling;
import io.dovetail.api.io.SmallFiles;
import io.dovetail.worker.config.Setting.RawValue;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;

/** Reads the worker's settings from a YAML file. */
final class SettingsFile {

    private static final int MAX_KEY_LENGTH = 80;

    private final YamlFile yaml;
    private final Map<String, RawValue> given = new HashMap<>();

    private SettingsFile(Path file) {
        this.yaml = new YamlFile(file, "port: 7470");
    }

    static Map<String, RawValue> read(Path file) {
        SettingsFile reader = new SettingsFile(file);
        try {
            reader.yaml.parse(SmallFiles.readText(file)).forEach(entry -> reader.readEntry("", entry));
        } catch (IOException e) {
            throw new BadSettingException("The settings file " + file + " " + e.getMessage());
        }
        return reader.given;
    }

    private void readEntry(String prefix, NodeTuple entry) {
        Mark at = entry.getKeyNode().getStartMark();
        String key = prefix + yaml.scalar(entry.getKeyNode(), "a key");
        Node value = entry.getValueNode();
        Optional<Setting> setting =
                Setting.ALL.stream().filter(known -> known.key().equals(key)).findAny();
        if (setting.isPresent()) {
            RawValue earlier = given.put(key, new RawValue(yaml.where(at) + ", " + key, values(setting.get(), value)));
            if (earlier != null) {
                throw yaml.errorAt(at, key + " is set again, after " + earlier.origin() + "; keep one");
            }
        } else if (isSection(key) && (value instanceof MappingNode || YamlFile.isNull(value))) {
            yaml.entries(value).forEach(inner -> readEntry(key + ".", inner));
        } else {
            throw unknown(at, key, value);
        }
    }

    private static boolean isSection(String key) {
        return Setting.ALL.stream().anyMatch(known -> known.key().startsWith(key + "."));
    }

    private List<String> values(Setting setting, Node value) {
        boolean isList = setting.option().isMultiValue();
        if (isList && value instanceof SequenceNode items) {
            return items.getValue().stream()
                    .map(item -> yaml.scalar(item, "an item of " + setting.key()))
                    .toList();
        }
        return isList && YamlFile.isNull(value) ? List.of() : setting.split(yaml.scalar(value, setting.key()));
    }

    /** Values stay out of the message, since one under a misspelt key may be a secret. */
    private BadSettingException unknown(Mark at, String key, Node value) {
        String whole = key;
        if (value instanceof MappingNode section
                && !section.getValue().isEmpty()
                && section.getValue().get(0).getKeyNode() instanceof ScalarNode first) {
            whole += "." + first.getValue();
        }
        String shown = whole.substring(0, Math.min(whole.length(), MAX_KEY_LENGTH));
        String typed = shown.toLowerCase(Locale.ROOT);
        List<String> keys = Setting.ALL.stream().map(Setting::key).toList();
        String similar = Spelling.nearest(typed, keys);
        boolean isTypo = Spelling.distance(typed, similar) <= 2;
        // A key in the wrong section is many letters away from the one that was meant.
        String nearest = keys.stream()
                .filter(known -> known.endsWith("." + typed) || (!isTypo && typed.endsWith("." + known)))
                .findFirst()
                .orElse(similar);
        return yaml.errorAt(at, "the key '" + shown + "' is unknown. Did you mean " + nearest + "?");
    }
}
