package io.dovetail.master.core.history;

import io.dovetail.api.client.SerialRpcQueue;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.master.core.model.WorkerRef;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Fetches the record that a job's last master left. For the loop only. */
final class JobRecordLoader {
    private static final long TIMEOUT_MILLIS = 2_000;
    private static final long RETRY_MILLIS = 2_000;
    private static final int ROUNDS = 3;

    private final SerialRpcQueue courier;
    private final Loop loop;
    private final long run;
    private final Supplier<List<WorkerRef>> workers;
    private final Consumer<WorkerRef> onKeeper;
    private final CompletableFuture<Optional<JobRecord>> result = new CompletableFuture<>();
    private @Nullable JobRecord latest;

    JobRecordLoader(
            SerialRpcQueue courier,
            Loop loop,
            long run,
            Supplier<List<WorkerRef>> workers,
            Consumer<WorkerRef> onKeeper) {
        this.courier = courier;
        this.loop = loop;
        this.run = run;
        this.workers = workers;
        this.onKeeper = onKeeper;
    }

    /** Never fails, but finds nothing if the record's keepers stay away. */
    CompletableFuture<Optional<JobRecord>> fetch() {
        round(1);
        return result;
    }

    private void round(int number) {
        CompletableFuture.allOf(workers.get().stream().map(this::ask).toArray(CompletableFuture<?>[]::new))
                .whenComplete((all, failure) -> {
                    if (latest != null || failure == null || number == ROUNDS) {
                        result.complete(Optional.ofNullable(latest));
                    } else {
                        loop.schedule(RETRY_MILLIS, () -> round(number + 1));
                    }
                });
    }

    private CompletableFuture<Void> ask(WorkerRef worker) {
        return courier.call(worker.endpoint(), new GetJob(run), JobResponse.class, TIMEOUT_MILLIS)
                .thenAccept(answer -> answer.job().ifPresent(job -> {
                    onKeeper.accept(worker);
                    if (latest == null || job.summary().supersedes(latest.summary())) {
                        latest = job;
                    }
                }));
    }
}
