package io.dovetail.master.core.config;

import io.dovetail.api.BadSettingException;
import io.dovetail.api.Engine;
import io.dovetail.api.SteadyClock;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.TenantSecrets;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A cluster's tenant and secret. They are kept apart from {@link DovetailOptions}, which are logged. */
public record ClientCredentials(Principal principal, Credentials credentials) {
    public static final String TENANT = "dovetail.tenant";

    /** Flink hides the value of any key with "secret" in it, in its logs and on its web page. */
    public static final String SECRET = "dovetail.secret";

    public static final String SECRET_FILE = SecretFile.SETTING;

    /** Throws a {@link BadSettingException} without the bad value, which may be a misplaced secret. */
    public static ClientCredentials from(Map<String, String> all, Engine engine) {
        boolean hasSecret = all.containsKey(SECRET);
        boolean hasFile = all.containsKey(SECRET_FILE);
        if (hasSecret && hasFile) {
            throw new BadSettingException(
                    "Both " + engine.key(SECRET) + " and " + engine.key(SECRET_FILE) + " are set; keep one.");
        }
        if (all.containsKey(TENANT) != (hasSecret || hasFile)) {
            throw new BadSettingException("The setting " + engine.key(TENANT) + " goes with " + engine.key(SECRET)
                    + " or " + engine.key(SECRET_FILE)
                    + "; set the name and the secret of a line in the workers' --keys file.");
        }
        if (!hasSecret && !hasFile) {
            return new ClientCredentials(Principal.ANYONE, Credentials.NONE);
        }
        Principal tenant = tenant(all.getOrDefault(TENANT, "").strip(), engine);
        String value = all.getOrDefault(hasSecret ? SECRET : SECRET_FILE, "").strip();
        return new ClientCredentials(
                tenant, hasSecret ? fromText(tenant, value, engine) : fromFile(tenant, value, engine));
    }

    private static Principal tenant(String name, Engine engine) {
        if (!Principal.isName(name)) {
            throw bad(engine.key(TENANT), "expected " + Principal.NAME_FORM);
        }
        Principal principal = new Principal(name);
        if (!principal.mayUseDataOf(name)) {
            throw bad(engine.key(TENANT), "the key of " + name + " cannot run jobs");
        }
        return principal;
    }

    private static Credentials fromText(Principal tenant, String text, Engine engine) {
        try {
            List<Key> keys = SecretFile.keysIn(text, tenant, SECRET);
            return Credentials.of(keys, TenantSecrets.describeSource(SECRET, keys));
        } catch (IllegalArgumentException e) {
            throw bad(engine.key(SECRET), String.valueOf(e.getMessage()));
        }
    }

    private static Credentials fromFile(Principal tenant, String path, Engine engine) {
        try {
            return new SecretFile(tenant, Path.of(path), new SteadyClock());
        } catch (InvalidPathException e) {
            throw bad(engine.key(SECRET_FILE), "it is not a path");
        } catch (IOException | IllegalArgumentException e) {
            throw bad(engine.key(SECRET_FILE), "the file cannot be used, since " + SecretFile.describe(e));
        }
    }

    private static BadSettingException bad(String key, String problem) {
        return new BadSettingException("The setting " + key + " has a bad value: " + problem + ".");
    }
}
