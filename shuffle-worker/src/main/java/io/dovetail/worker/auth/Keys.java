package io.dovetail.worker.auth;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableListMultimap;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.io.SmallFiles;
import io.dovetail.worker.common.StartupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys in force. For any thread; only reading and replacing them takes time. */
public final class Keys {
    /** Of a worker that lets anyone in. */
    public static final Keys NONE = new Keys(null);

    private final @Nullable Path file;
    private volatile ImmutableListMultimap<String, Key> byName = ImmutableListMultimap.of();

    private Keys(@Nullable Path file) {
        this.file = file;
    }

    /** Reads the file once; a {@link KeysWatcher} follows it. */
    public static Keys read(Path file) throws StartupException {
        Keys keys = new Keys(file);
        try {
            keys.replace(SmallFiles.read(file));
        } catch (IOException | IllegalArgumentException e) {
            throw new StartupException(keys.describe(e) + ".");
        }
        return keys;
    }

    /** Returns whether anything changed. After an {@link IllegalArgumentException} nothing has. */
    boolean replace(String text) {
        ImmutableListMultimap.Builder<String, Key> next = ImmutableListMultimap.builder();
        KeysFile.parse(text).forEach((name, secret) -> next.put(name, keyFor(name, secret)));
        ImmutableListMultimap<String, Key> before = byName;
        byName = next.build();
        return !byName.equals(before);
    }

    private Key keyFor(String name, Secret secret) {
        return of(name).stream()
                .filter(known -> known.secret().equals(secret))
                .findAny()
                .orElseGet(() -> new Key(name, secret));
    }

    String describe(Exception problem) {
        return "Cannot use the keys file " + file + ": " + problem.getMessage()
                + ". It needs a line NAME=SECRET for each key, as 'dovetail keygen NAME' prints";
    }

    Path file() {
        return requireNonNull(file);
    }

    public boolean isEnabled() {
        return file != null;
    }

    public Set<String> names() {
        return byName.keySet();
    }

    /** The name's keys in the file's order: none if it is unknown, and two during a rotation. */
    public List<Key> of(String name) {
        return byName.get(name);
    }

    /** Who asks another worker: the worker itself if it has a key for that, and else the one it asks for. */
    public Principal peerOr(Principal asker) {
        return of(Principal.PEER.name()).isEmpty() ? asker : Principal.PEER;
    }

    /** Whose key tells a worker from the tenant, which can prove its own. That will do only if it has no neighbour. */
    public Principal witnessFor(Principal tenant) {
        Set<String> names = names();
        return Stream.concat(
                        Stream.of(Principal.PEER, Principal.ADMIN),
                        names.stream().map(Principal::new))
                .filter(other ->
                        names.contains(other.name()) && !other.equals(tenant) && !other.equals(Principal.MONITOR))
                .findFirst()
                .orElse(tenant);
    }

    /**
     * A client on the loop of {@code base} that acts as the principal. Its proofs hold only at the address that it
     * dials, since the address may have come from a tenant who would pass them on to a real worker.
     */
    public ShuffleClient clientAs(ShuffleClient base, Principal principal) {
        return isEnabled() ? base.as(new Borrowed(this, principal.name(), true)) : base;
    }

    /** A client for moving an owner's data to addresses that the owner chose, with no more than the owner's rights. */
    public ShuffleClient clientForOrdersOf(ShuffleClient base, String owner) {
        return isEnabled() ? base.as(new Borrowed(this, owner, false)) : base;
    }

    private record Borrowed(Keys from, String name, boolean isBoundToAddress) implements Credentials {
        @Override
        public CompletableFuture<List<Key>> keys() {
            List<Key> keys = from.of(name);
            return keys.isEmpty()
                    ? CompletableFuture.failedFuture(new IOException(source() + " has no key for '" + name + "'"))
                    : CompletableFuture.completedFuture(keys);
        }

        @Override
        public String source() {
            return "the asking worker's --keys file";
        }
    }
}
