package io.dovetail.conformance;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.table.functions.ScalarFunction;

/** Named points at which a test holds or fails tasks. As a SQL function it returns its second argument. */
public final class Gates extends ScalarFunction {
    private static final Map<String, Gate> CLOSED = new ConcurrentHashMap<>();

    static final class Gate {
        private final CompletableFuture<Void> reached = new CompletableFuture<>();
        private final CompletableFuture<Void> opened = new CompletableFuture<>();

        void awaitTask() throws Exception {
            reached.get(1, MINUTES);
        }

        void open() {
            opened.complete(null);
        }

        void fail() {
            opened.completeExceptionally(new IllegalStateException("planned failure"));
        }
    }

    /** Tasks that wait at an earlier gate of this name stay there. */
    static Gate close(String name) {
        Gate gate = new Gate();
        CLOSED.put(name, gate);
        return gate;
    }

    static void reset() {
        CLOSED.values().forEach(Gate::open);
        CLOSED.clear();
    }

    static void pass(String name) throws Exception {
        Gate gate = CLOSED.get(name);
        if (gate != null) {
            gate.reached.complete(null);
            gate.opened.get();
        }
    }

    public Long eval(String name, Long value) throws Exception {
        pass(name);
        return value;
    }
}
