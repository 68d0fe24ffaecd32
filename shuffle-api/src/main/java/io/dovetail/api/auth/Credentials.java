package io.dovetail.api.auth;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What a client proves itself with. It is asked for each new connection, on the loop, and must not block. */
public interface Credentials {
    Credentials NONE = of(List.of(), "nowhere");

    /** Up to {@link Key#MAX_PER_NAME} keys of one name, the preferred one first; none for workers without keys. */
    CompletableFuture<List<Key>> keys();

    /** Where the operator set the keys, for errors. */
    String source();

    /** Whether a proof holds only at the address that was dialled, so that whoever answers there cannot pass it on. */
    default boolean isBoundToAddress() {
        return false;
    }

    static Credentials of(List<Key> keys, String source) {
        return fixed(keys, source, false);
    }

    /** For addresses that somebody else may have chosen. */
    static Credentials boundToAddress(List<Key> keys, String source) {
        return fixed(keys, source, true);
    }

    private static Credentials fixed(List<Key> keys, String source, boolean isBound) {
        List<Key> fixed = List.copyOf(keys);
        return new Credentials() {
            @Override
            public CompletableFuture<List<Key>> keys() {
                return CompletableFuture.completedFuture(fixed);
            }

            @Override
            public String source() {
                return source;
            }

            @Override
            public boolean isBoundToAddress() {
                return isBound;
            }
        };
    }
}
