package io.dovetail.api.net;

import io.dovetail.api.Failures;
import io.dovetail.api.Futures;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The outcome of sending one request to many workers: an answer or a failure for each, in order of arrival. */
public record FanOut<W, T>(Map<W, T> answers, Map<W, Throwable> failures) {
    /** Sends all requests at once. The future never fails. Each request must have a timeout of its own. */
    public static <W, T> CompletableFuture<FanOut<W, T>> ask(
            Collection<W> workers, Function<W, CompletableFuture<T>> request) {
        FanOut<W, T> result = new FanOut<>(new LinkedHashMap<>(), new LinkedHashMap<>());
        return Futures.allOf(workers.stream()
                        .map(worker -> request.apply(worker).handle((answer, failure) -> {
                            synchronized (result) {
                                return failure == null
                                        ? result.answers.put(worker, answer)
                                        : result.failures.put(worker, Failures.unwrap(failure));
                            }
                        })))
                .thenApply(all -> result);
    }
}
