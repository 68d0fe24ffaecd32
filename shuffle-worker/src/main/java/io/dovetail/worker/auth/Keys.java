package io.dovetail.worker.auth;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableListMultimap;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.io.ReloadingFile;
import io.dovetail.api.io.SmallFiles;
import io.dovetail.worker.common.StartupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The current keys of the keys file. Safe for all threads; only loading the file blocks. */
public final class Keys {
    private static final Logger LOG = LoggerFactory.getLogger(Keys.class);
    /** The keys of a worker that does not authenticate. */
    public static final Keys NONE = new Keys(Path.of(""), null);

    /** A long run of base64 or hexadecimal digits, in a text that names no directory before it. */
    private static final Pattern LIKE_A_SECRET = Pattern.compile("[^/]*[A-Za-z0-9+]{32}.*", Pattern.DOTALL);

    private final Path path;
    final @Nullable ReloadingFile<ImmutableListMultimap<String, Key>> file;

    private interface Format {
        ImmutableListMultimap<String, Secret> parse(String text, Consumer<String> warnings);
    }

    private Keys(Path path, @Nullable ReloadingFile<ImmutableListMultimap<String, Key>> file) {
        this.path = path;
        this.file = file;
    }

    /** Reads the file once. {@link #watch} follows its changes. */
    public static Keys read(Path path) throws StartupException {
        return read(path, KeysFile::parse, LOG::warn);
    }

    /** Reads a keys file, or the secret file of the tenant {@code name}, which need not have that name in it. */
    public static Keys readForCommand(Path path, @Nullable String name, Consumer<String> warnings)
            throws StartupException {
        return read(path, (text, onLine) -> KeysFile.parseForCommand(text, name, onLine), warnings);
    }

    private static Keys read(Path path, Format format, Consumer<String> warnings) throws StartupException {
        Consumer<String> onLine = warning -> warnings.accept("Check the keys file " + path + ": " + warning + ".");
        try {
            ReloadingFile<ImmutableListMultimap<String, Key>> file = ReloadingFile.ofText(
                    path,
                    (contents, previous) -> {
                        ImmutableListMultimap<String, Key> keys =
                                derive(format.parse(contents.get(0), onLine), previous);
                        if (previous != null) {
                            KeyChanges changes = new KeyChanges(previous, keys);
                            changes.checkNotCutShort(contents.get(0));
                            logChanges(path, changes);
                        }
                        return keys;
                    },
                    problem -> LOG.warn(
                            "{}. The keys read before stay in force. Correct the file before the worker restarts.",
                            describe(path, problem)));
            return new Keys(path, file);
        } catch (IOException | IllegalArgumentException e) {
            throw new StartupException(describe(path, e) + ".");
        }
    }

    /** Reuses unchanged keys, since deriving one takes milliseconds. */
    private static ImmutableListMultimap<String, Key> derive(
            ImmutableListMultimap<String, Secret> secrets, @Nullable ImmutableListMultimap<String, Key> previous) {
        ImmutableListMultimap.Builder<String, Key> builder = ImmutableListMultimap.builder();
        secrets.forEach((name, secret) -> {
            List<Key> known = previous == null ? List.of() : previous.get(name);
            Optional<Key> same =
                    known.stream().filter(key -> key.secret().equals(secret)).findAny();
            builder.put(name, same.orElseGet(() -> new Key(name, secret)));
        });
        return builder.build();
    }

    private static String describe(Path path, Exception problem) {
        String shown = LIKE_A_SECRET.matcher(path.toString()).matches() && !Files.exists(path)
                ? "(the path is not shown, since it looks like a secret; give the path of a file)"
                : path.toString();
        return "Cannot use the keys file " + shown + ": " + (problem instanceof IOException ? "it " : "")
                + problem.getMessage() + ". It needs a line NAME=SECRET for each key, as 'dovetail keygen NAME' prints";
    }

    private static void logChanges(Path path, KeyChanges changes) {
        if (!changes.namesWithNewSecret().isEmpty()) {
            LOG.info("The keys file has a new secret for {}.", String.join(", ", changes.namesWithNewSecret()));
        }
        if (!changes.namesWithSecretRemoved().isEmpty()) {
            LOG.warn(
                    "The keys file no longer has a secret that it had for {}. Clients that still use it are refused.",
                    String.join(", ", changes.namesWithSecretRemoved()));
        }
        logLoaded(path, changes.after().keySet());
    }

    private static void logLoaded(Path path, Set<String> names) {
        LOG.info("Read the keys of {} names from {}.", names.size(), path);
        if (SmallFiles.isReadableByAll(path)) {
            LOG.warn("Every user of this machine may read the keys file {}; run chmod o-r on it.", path);
        }
    }

    /** Follows the file until the returned action is run. */
    public Runnable watch() {
        logLoaded(path, names());
        return requireNonNull(file).watch();
    }

    public boolean isEnabled() {
        return file != null;
    }

    /** Whether the file is missing or invalid, so that earlier keys apply. */
    public boolean isStale() {
        return file != null && file.isStale();
    }

    public Set<String> names() {
        return file == null ? Set.of() : file.get().keySet();
    }

    /** Returns the name's keys in the file's order: none if it is unknown, and two during a rotation. */
    public List<Key> of(String name) {
        return file == null ? List.of() : file.get().get(name);
    }

    /** Returns the principal for a request to another worker: {@code peer} if that key exists, and else the caller. */
    public Principal peerOr(Principal caller) {
        return of(Principal.PEER.name()).isEmpty() ? caller : Principal.PEER;
    }

    /** Chooses a key that the tenant lacks, so it cannot pose as a worker. Without one, returns the tenant. */
    public Principal verifierFor(Principal tenant) {
        return workerKeys().filter(other -> !other.equals(tenant)).findFirst().orElse(tenant);
    }

    /** Chooses the key with which this worker announces itself. There is none if no key opens the data port. */
    public Optional<Principal> announcer() {
        return isEnabled() ? workerKeys().findFirst() : Optional.of(Principal.ANYONE);
    }

    /** Lists the keys that a worker can show to another, the most suitable first. */
    private Stream<Principal> workerKeys() {
        Set<String> names = names();
        Stream<Principal> preferred = Stream.of(Principal.PEER, Principal.ADMIN);
        return Stream.concat(
                preferred.filter(key -> names.contains(key.name())),
                names.stream().map(Principal::new).filter(Principal::isTenant));
    }

    /**
     * Returns a client on the loop of {@code base} that acts as the principal. Its proofs are bound to the address,
     * since a tenant may have supplied that address in order to relay them to a real worker.
     */
    public ShuffleClient clientAs(ShuffleClient base, Principal principal) {
        return isEnabled() ? base.withCredentials(new WorkerCredentials(this, principal.name(), true)) : base;
    }

    /** Like {@link #clientAs}, but each call returns a new client, which shares no connection with any other. */
    public ShuffleClient separateClientAs(ShuffleClient base, Principal principal) {
        return clientAs(base.withCredentials(Credentials.of(List.of(), "nowhere")), principal);
    }

    /** Returns a client with only the owner's rights, for copying its data to addresses that it chose. */
    public ShuffleClient clientForOrdersOf(ShuffleClient base, String owner) {
        return isEnabled() ? base.withCredentials(new WorkerCredentials(this, owner, false)) : base;
    }

    private record WorkerCredentials(Keys from, String name, boolean isBoundToAddress) implements Credentials {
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
