package io.dovetail.worker.config;

import io.dovetail.api.BadSettingException;
import io.dovetail.api.Spelling;
import io.dovetail.api.io.SmallFiles;
import io.dovetail.worker.config.Setting.RawValue;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Reads a YAML file as a tree of texts: YAML's own guesses at types would make 010 eight, and 1:30 ninety. */
final class SettingsFile {

    private static final int MAX_KEY_LENGTH = 80;
    private static final char UNDECODABLE = '\uFFFD';

    private final Path file;
    private final Map<String, RawValue> given = new HashMap<>();

    private SettingsFile(Path file) {
        this.file = file;
    }

    static Map<String, RawValue> read(Path file) {
        SettingsFile reader = new SettingsFile(file);
        try {
            for (Node document : new Yaml().composeAll(new StringReader(reader.text()))) {
                reader.readSection("", document);
            }
        } catch (MarkedYAMLException e) {

            // The context marks where an unclosed quotation or a key without its colon began.
            boolean inToken = e.getContextMark() != null && e.getContext().startsWith("while scanning a");
            String problem = "this is not valid YAML (" + e.getProblem() + "); write lines such as 'port: 7470'";
            throw reader.errorAt(inToken ? e.getContextMark() : e.getProblemMark(), problem);
        } catch (YAMLException e) {
            throw new BadSettingException(file + " is not a YAML text: " + e.getMessage());
        }
        return reader.given;
    }

    private String text() {
        try {
            // Text from a web page has no-break spaces.
            String text = SmallFiles.readText(file).replace('\u00A0', ' ');
            return text.lines().map(SettingsFile::withoutInnerTabs).collect(Collectors.joining("\n"));
        } catch (IOException e) {
            throw new BadSettingException("The settings file " + file + " " + e.getMessage());
        }
    }

    /** YAML forbids a tab only where it indents, but the parser refuses most others too. */
    private static String withoutInnerTabs(String line) {
        String content = line.stripLeading();
        boolean indents = !content.isEmpty() && !content.startsWith("#");
        return (indents ? line.substring(0, line.length() - content.length()) : "") + content.replace('\t', ' ');
    }

    private void readSection(String prefix, Node section) {
        if (section instanceof MappingNode entries) {
            entries.getValue().forEach(entry -> readEntry(prefix, entry));
        } else if (!isNull(section)) {
            throw errorAt(section.getStartMark(), "expected lines such as 'port: 7470', with a space after the colon");
        }
    }

    private void readEntry(String prefix, NodeTuple entry) {
        Mark at = entry.getKeyNode().getStartMark();
        String key = prefix + scalar(entry.getKeyNode(), "a key");
        Node value = entry.getValueNode();
        Optional<Setting> setting =
                Setting.ALL.stream().filter(known -> known.key().equals(key)).findAny();
        if (setting.isPresent()) {
            RawValue earlier = given.put(key, new RawValue(where(at) + ", " + key, values(setting.get(), value)));
            if (earlier != null) {
                throw errorAt(at, key + " is set again, after " + earlier.origin() + "; keep one");
            }
        } else if (isSection(key) && (value instanceof MappingNode || isNull(value))) {
            readSection(key + ".", value);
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
                    .map(item -> scalar(item, "an item of " + setting.key()))
                    .toList();
        }
        return isList && isNull(value) ? List.of() : setting.split(scalar(value, setting.key()));
    }

    private String scalar(Node node, String what) {
        if (!(node instanceof ScalarNode scalar)) {
            throw errorAt(node.getStartMark(), what + " must be a single value; put it in quotes if it has : or [");
        }
        if (isNull(node)) {
            throw errorAt(node.getStartMark(), what + " has no value; give it one, or remove the line");
        }
        if (scalar.getValue().indexOf(UNDECODABLE) >= 0) {
            throw errorAt(node.getStartMark(), what + " is not UTF-8; save the file in that encoding");
        }
        return scalar.getValue();
    }

    private static boolean isNull(Node node) {
        return node.getTag().equals(Tag.NULL);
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
        return errorAt(at, "the key '" + shown + "' is unknown. Did you mean " + nearest + "?");
    }

    private BadSettingException errorAt(Mark at, String problem) {
        return new BadSettingException(where(at) + ": " + problem);
    }

    private String where(Mark at) {
        return file + ", line " + (at.getLine() + 1);
    }
}
