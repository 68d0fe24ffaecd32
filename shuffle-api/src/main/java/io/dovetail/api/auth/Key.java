package io.dovetail.api.auth;

import static com.google.common.base.Preconditions.checkArgument;

import org.jspecify.annotations.Nullable;

/** A name with one of its secrets. The constructor takes milliseconds, so it must not run on an event loop. */
public final class Key {
    /** A name has an old and a new key during a rotation. */
    public static final int MAX_PER_NAME = 2;

    private final Principal principal;
    private final Secret secret;
    final Scram.Salted salted;

    public Key(String name, Secret secret) {
        checkArgument(!name.isEmpty(), "a key needs a name");
        this.principal = new Principal(name);
        this.secret = secret;
        this.salted = Scram.salted(secret.reveal(), Scram.saltOf(name));
    }

    public Principal principal() {
        return principal;
    }

    public Secret secret() {
        return secret;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key that && principal.equals(that.principal) && secret.equals(that.secret);
    }

    @Override
    public int hashCode() {
        return principal.hashCode();
    }

    @Override
    public String toString() {
        return principal + "=" + secret;
    }
}
