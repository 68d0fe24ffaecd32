package io.dovetail.worker.auth;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableListMultimap;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.io.SmallFiles;
import io.dovetail.sim.rig.Checks;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Collectors;

/** The part of the settings target that fuzzes the keys file. */
public final class KeysFileCheck {
    /** The longest that an error can be if it quotes nothing. */
    private static final int MAX_ERROR_LENGTH = 150;

    private KeysFileCheck() {}

    public static void run(Path file) throws IOException {
        String text = SmallFiles.readText(file);
        ImmutableListMultimap<String, Secret> keys;
        try {
            keys = KeysFile.parse(text);
        } catch (IllegalArgumentException declared) {
            String error = String.valueOf(declared.getMessage());
            Checks.check(
                    error.length() <= MAX_ERROR_LENGTH
                            && Splitter.onPattern("[=\\s]")
                                    .splitToStream(text)
                                    .noneMatch(word -> word.length() >= 16 && error.contains(word)),
                    "An error shows what may be a secret: " + error);
            return;
        }
        String written = keys.entries().stream()
                .map(key -> key.getKey() + "=" + key.getValue().reveal())
                .collect(Collectors.joining("\n"));
        Checks.check(KeysFile.parse(written).equals(keys), "A round trip changes the keys");
    }
}
