package io.dovetail.api.auth;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Supplies a client's keys. The client calls it on its loop for each new connection, so it must not block. */
public interface Credentials {
    Credentials NONE = of(List.of(), "nowhere");

    /** Returns up to {@link Key#MAX_PER_NAME} keys of one name, the preferred one first, or none to use no key. */
    CompletableFuture<List<Key>> keys();

    /** Names the setting or file that supplied the keys, for error messages. */
    String source();

    /** Whether a proof is valid only at the dialled address, so that the process there cannot relay it. */
    default boolean isBoundToAddress() {
        return false;
    }

    static Credentials of(List<Key> keys, String source) {
        return new Fixed(CompletableFuture.completedFuture(List.copyOf(keys)), source, false);
    }

    /** Returns credentials for addresses that an untrusted party may have chosen. */
    static Credentials boundToAddress(List<Key> keys, String source) {
        return new Fixed(CompletableFuture.completedFuture(List.copyOf(keys)), source, true);
    }

    /** Credentials whose keys are known from the start and never change. */
    record Fixed(CompletableFuture<List<Key>> keys, String source, boolean isBoundToAddress) implements Credentials {}
}
