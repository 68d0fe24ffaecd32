package io.dovetail.worker.config;

import io.dovetail.api.BadSettingException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * Reads a YAML file as a tree of texts: YAML's own guesses at types would make 010 eight, and 1:30 ninety. An error is
 * a {@link BadSettingException} that names the line. {@code example} is a valid line, for those errors.
 */
record YamlFile(Path file, String example) {
    private static final char UNDECODABLE = '\uFFFD';

    /** Returns the top-level entries of all documents in the file's text. */
    List<NodeTuple> parse(String content) {
        // Text from a web page has no-break spaces.
        String text = content.replace('\u00A0', ' ')
                .lines()
                .map(YamlFile::withoutInnerTabs)
                .collect(Collectors.joining("\n"));
        List<NodeTuple> entries = new ArrayList<>();
        try {
            new Yaml().composeAll(new StringReader(text)).forEach(document -> entries.addAll(entries(document)));
        } catch (MarkedYAMLException e) {
            // The context marks where an unclosed quotation or a key without its colon began.
            boolean inToken = e.getContextMark() != null && e.getContext().startsWith("while scanning a");
            String problem = "this is not valid YAML (" + e.getProblem() + "); write lines such as '" + example + "'";
            throw errorAt(inToken ? e.getContextMark() : e.getProblemMark(), problem);
        } catch (YAMLException e) {
            throw new BadSettingException(file + " is not a YAML text: " + e.getMessage());
        }
        return entries;
    }

    /** YAML forbids a tab only where it indents, but the parser refuses most others too. */
    private static String withoutInnerTabs(String line) {
        String content = line.stripLeading();
        boolean indents = !content.isEmpty() && !content.startsWith("#");
        return (indents ? line.substring(0, line.length() - content.length()) : "") + content.replace('\t', ' ');
    }

    List<NodeTuple> entries(Node section) {
        if (section instanceof MappingNode entries) {
            return entries.getValue();
        } else if (isNull(section)) {
            return List.of();
        }
        throw errorAt(section.getStartMark(), "expected lines such as '" + example + "', with a space after the colon");
    }

    String scalar(Node node, String what) {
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

    static boolean isNull(Node node) {
        return node.getTag().equals(Tag.NULL);
    }

    BadSettingException errorAt(Mark at, String problem) {
        return new BadSettingException(where(at) + ": " + problem);
    }

    String where(Mark at) {
        return file + ", line " + (at.getLine() + 1);
    }
}
