package io.dovetail.master.core.history;

import io.dovetail.api.client.SerialRpcQueue;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.net.FanOut;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.master.core.model.WorkerRef;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** Fetches the job record that the previous master left on the workers. For the loop only. */
final class JobRecordLoader {
    private static final long TIMEOUT_MILLIS = 2_000;
    private static final long RETRY_MILLIS = 2_000;
    private static final int ROUNDS = 3;

    private final SerialRpcQueue rpc;
    private final GetJob request;
    private final Supplier<List<WorkerRef>> workers;
    private final Consumer<WorkerRef> onHolder;

    JobRecordLoader(SerialRpcQueue rpc, long run, Supplier<List<WorkerRef>> workers, Consumer<WorkerRef> onHolder) {
        this.rpc = rpc;
        this.request = new GetJob(run, Optional.empty());
        this.workers = workers;
        this.onHolder = onHolder;
    }

    /** The future never fails. It is empty if the workers that hold the record stay unreachable. */
    CompletableFuture<Optional<JobRecord>> fetch() {
        return fetch(1);
    }

    private CompletableFuture<Optional<JobRecord>> fetch(int round) {
        Function<WorkerRef, CompletableFuture<JobResponse>> call =
                worker -> rpc.call(worker.endpoint(), request, JobResponse.class, TIMEOUT_MILLIS);
        return FanOut.ask(workers.get(), call).thenCompose(all -> {
            all.answers().forEach((worker, answer) -> answer.job().ifPresent(job -> onHolder.accept(worker)));
            Optional<JobRecord> latest = all.answers().values().stream()
                    .flatMap(answer -> answer.job().stream())
                    .reduce((one, other) -> other.summary().supersedes(one.summary()) ? other : one);
            return latest.isPresent() || all.failures().isEmpty() || round == ROUNDS
                    ? CompletableFuture.completedFuture(latest)
                    : rpc.loop().delay(RETRY_MILLIS).thenCompose(later -> fetch(round + 1));
        });
    }
}
