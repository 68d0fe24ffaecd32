package io.dovetail.worker.auth;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.Secret;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Parses lines of {@code NAME=SECRET}. An error gives a line's number and none of its text, which may be secret. */
final class KeysFile {
    private static final Pattern COMMENT = Pattern.compile("(^|\\h)#.*", Pattern.DOTALL);
    private static final CharMatcher SPACE = CharMatcher.whitespace();

    private final SetMultimap<String, Secret> secrets = LinkedHashMultimap.create();
    private final Map<String, Integer> linesBySecret = new HashMap<>();

    private KeysFile() {}

    /** Returns each name's secrets in the file's order, or throws {@link IllegalArgumentException}. */
    static ImmutableListMultimap<String, Secret> parse(String text) {
        KeysFile file = new KeysFile();
        List<String> lines = text.lines().toList();
        for (int number = 1; number <= lines.size(); number++) {
            String line = SPACE.trimFrom(COMMENT.matcher(lines.get(number - 1)).replaceFirst(""));
            try {
                if (!line.isEmpty()) {
                    file.add(line, number);
                }
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("on line " + number + ", " + e.getMessage(), e);
            }
        }
        checkArgument(!file.secrets.isEmpty(), "it has no keys");
        return ImmutableListMultimap.copyOf(file.secrets);
    }

    private void add(String line, int number) {
        int equals = line.indexOf('=');
        checkArgument(equals >= 0, "there is no '='");
        String name = SPACE.trimFrom(line.substring(0, equals));
        checkArgument(Principal.isKeyName(name), "the name is not %s", Principal.NAME_FORM);
        Secret secret = Secret.of(SPACE.trimFrom(line.substring(equals + 1)));
        if (secrets.put(name, secret)) {
            Integer earlier = linesBySecret.put(secret.reveal(), number);
            checkArgument(earlier == null, "the secret is that of line %s, so each could pass for the other", earlier);
            int count = secrets.get(name).size();
            checkArgument(count <= Key.MAX_PER_NAME, "the name has a third secret, and a rotation needs only two");
        }
    }
}
