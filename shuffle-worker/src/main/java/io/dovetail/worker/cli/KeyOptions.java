package io.dovetail.worker.cli;

import com.google.common.collect.Lists;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.TenantSecrets;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.http.Tokens;
import java.io.File;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options that choose a command's key. None takes a secret or a token, since every user can see arguments. */
final class KeyOptions {
    static final String KEYS_VARIABLE = "DOVETAIL_KEYS";
    static final String TOKEN_VARIABLE = "DOVETAIL_TOKEN";
    static final String ADVICE = "Give --keys FILE and --as NAME, or set " + TOKEN_VARIABLE + ".";

    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Option(
            names = "--keys",
            paramLabel = "FILE",
            description = "For workers that have keys: a file with your line NAME=SECRET, or with only the secret of"
                    + " --as. Default: the one that "
                    + KEYS_VARIABLE + " names.")
    private @Nullable String file;

    @Option(
            names = "--as",
            paramLabel = "NAME",
            description = "Which key of the file to use. Default: admin, or else its only tenant, or else _viewer.")
    private @Nullable String name;

    /** The keys are read only once, since the file may be a pipe. */
    private @Nullable List<Key> chosen;

    /** Returns the HTTP token. Either flag wins over {@code DOVETAIL_TOKEN}, and that over {@code DOVETAIL_KEYS}. */
    Optional<String> token() throws CommandException {
        String given = Main.environmentOf(spec).getOrDefault(TOKEN_VARIABLE, "").strip();
        if (given.isEmpty() || file != null || name != null) {
            return keys().stream().findFirst().map(Tokens::bearer);
        }
        String token = Tokens.inPastedText(given);
        if (!Tokens.hasBearersForm(token)) {
            throw CommandException.usage(TOKEN_VARIABLE
                    + " is not a token; it takes the one line that 'dovetail token' prints, not a secret or a path.");
        }
        return Optional.of(token);
    }

    /** Returns the credentials for the data port. They are bound to the address, so no server can relay the proof. */
    Credentials credentials() throws CommandException {
        return Credentials.boundToAddress(keys(), TenantSecrets.describeSource("--keys and --as", keys()));
    }

    Principal principal() throws CommandException {
        return keys().stream().findFirst().map(Key::principal).orElse(Principal.ANYONE);
    }

    /** Returns the chosen name's keys, last line first, since a rotation adds the new secret below the old one. */
    List<Key> keys() throws CommandException {
        if (chosen == null) {
            String path = file != null ? file : Main.environmentOf(spec).getOrDefault(KEYS_VARIABLE, "");
            if (path.isBlank() && (file != null || name != null)) {
                throw missingFile();
            }
            chosen = path.isBlank() ? List.of() : Lists.reverse(choose(read(path.strip())));
        }
        return chosen;
    }

    static CommandException missingFile() {
        return CommandException.usage("Name the keys file in --keys or " + KEYS_VARIABLE + ".");
    }

    private Keys read(String path) throws CommandException {
        if (path.contains("=") && !new File(path).exists()) {
            // The error for a missing file would print the secret.
            throw CommandException.usage("--keys and " + KEYS_VARIABLE
                    + " take the path of a file with lines NAME=SECRET, not such a line.");
        }
        try {
            return Keys.readForCommand(
                    Path.of(path), name == null ? null : name.strip(), warning -> Main.complain(spec, warning));
        } catch (StartupException | InvalidPathException e) {
            throw CommandException.usage(String.valueOf(e.getMessage()));
        }
    }

    private List<Key> choose(Keys keys) throws CommandException {
        List<Key> found = keys.of(name != null ? name.strip() : defaultName(keys));
        if (found.isEmpty()) {
            // What was typed stays out of the message, in case it is a secret.
            throw CommandException.usage(
                    "Choose one of the file's keys with --as: " + String.join(", ", keys.names()) + ".");
        }
        return found;
    }

    private static String defaultName(Keys keys) {
        String admin = Principal.ADMIN.name();
        List<String> tenants = keys.names().stream()
                .filter(each -> new Principal(each).isTenant())
                .toList();
        if (keys.names().contains(admin) || tenants.size() > 1) {
            return admin;
        }
        return tenants.isEmpty() ? Principal.VIEWER.name() : tenants.get(0);
    }
}
