package io.dovetail.master.core.recovery;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.client.Connection;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.StreamHandler;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.LookupMessages.Describe;
import io.dovetail.api.wire.LookupMessages.Described;
import io.dovetail.api.wire.LookupMessages.Description;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks each worker what it has of adopted epochs, until all that is wanted is found or time runs out. */
public final class PartitionRecovery {
    private static final long TICK_MILLIS = 50;
    private static final long RETRY_MILLIS = 500;

    /** A worker that has answered may still get what is missing from one that drains. */
    private static final long ASK_AGAIN_MILLIS = 3_000;

    /** How long the likely workers have before all others are asked too. */
    private static final long HEAD_START_MILLIS = 2_000;

    /** A wanted partition, and the workers that have it. */
    public record Finding(Description description, List<RegisteredWorker> holders) {}

    private final ShuffleClient client;
    private final WorkerRegistry fleet;
    private final JobSettings policy;
    private final List<MonitoredWorkers> watches;
    private final Describe request;
    private final Set<RegisteredWorker> expectedWorkers;
    private final Set<ByteBuffer> wanted;
    private final Map<ByteBuffer, Finding> findings = new LinkedHashMap<>();
    private final Map<RegisteredWorker, Inquiry> inquiries = new LinkedHashMap<>();
    private final CompletableFuture<Collection<Finding>> result = new CompletableFuture<>();
    private final long startedAt;
    private boolean everywhere;

    /** Data may then be on its way from a worker that has yet to answer to one that has, or that is not listed yet. */
    private boolean sawDrain;

    private long waitedMillis;
    private long nameCacheMillis;

    /** {@code watches} are those of the adopted epochs, of which there is one at least. */
    public PartitionRecovery(
            ShuffleClient client,
            WorkerRegistry fleet,
            JobSettings policy,
            List<MonitoredWorkers> watches,
            Describe request,
            Set<RegisteredWorker> expectedWorkers,
            Collection<byte[]> names) {
        this.client = client;
        this.fleet = fleet;
        this.policy = policy;
        this.watches = watches;
        this.startedAt = client.loop().millis();
        this.request = request;
        this.expectedWorkers = expectedWorkers;
        this.wanted = names.stream().map(ByteBuffer::wrap).collect(Collectors.toSet());
    }

    /** Never fails: at the timeout the answer is what is known by then. */
    public CompletableFuture<Collection<Finding>> run(long timeoutMillis) {
        Ticker ticker = new Ticker(client.loop(), TICK_MILLIS, () -> tick(timeoutMillis));
        result.thenRun(() -> {
            ticker.stop();

            watches.get(0).setEverywhere(false);
            inquiries.values().forEach(Inquiry::cancel);
        });
        ticker.start();
        advance();
        return result;
    }

    /**
     * What is not found gets deleted. So the timeout does not run while this master reaches nobody, or a worker is
     * alive and too busy to answer. The lease is the limit of that.
     */
    private void tick(long timeoutMillis) {
        boolean isCutOff = fleet.members().stream().noneMatch(RegisteredWorker::isReachable);
        boolean isRefused =
                inquiries.values().stream().anyMatch(inquiry -> inquiry.busy && inquiry.worker.isReachable())
                        || expectedWorkers.stream()
                                .anyMatch(worker -> !worker.isReachable() && worker.isRefusing(fleet.now(), policy));
        waitedMillis += isCutOff || isRefused ? 0 : TICK_MILLIS;
        // This stays once a worker is found, which then needs time to answer.
        nameCacheMillis = expectedWorkers.stream()
                .filter(worker -> !worker.isReachable() && client.loop().millis() - startedAt >= HEAD_START_MILLIS)
                .mapToLong(fleet::nameCacheMillis)
                .reduce(nameCacheMillis, Math::max);
        advance();
        if (waitedMillis >= timeoutMillis + nameCacheMillis
                || client.loop().millis() - startedAt >= Math.max(timeoutMillis, policy.leaseMillis())) {
            result.complete(findings.values());
        }
    }

    private void advance() {
        if (result.isDone()) {
            return;
        }
        watches.forEach(MonitoredWorkers::refresh);
        Stream.concat(expectedWorkers.stream(), watches.stream().flatMap(watch -> watch.everybody().stream()))
                .filter(worker -> worker.isReachable() && !worker.awaitsAddress())
                .forEach(worker ->
                        inquiries.computeIfAbsent(worker, Inquiry::new).askIfDue());
        boolean allAnswered = watches.stream().allMatch(MonitoredWorkers::reachesAll)
                && inquiries.keySet().containsAll(expectedWorkers)
                && inquiries.values().stream().allMatch(inquiry -> inquiry.answered);
        if (findings.size() == wanted.size() || (allAnswered && everywhere && !sawDrain)) {
            result.complete(findings.values());
        } else if (!everywhere && (allAnswered || client.loop().millis() - startedAt >= HEAD_START_MILLIS)) {
            // Data may be on workers that the last snapshot did not know.
            everywhere = true;
            watches.get(0).setEverywhere(true);
            advance();
        }
    }

    private final class Inquiry implements StreamHandler {
        final RegisteredWorker worker;

        @Nullable
        Connection connection;

        Connection.@Nullable Stream stream;
        long dueAt = Long.MIN_VALUE;
        boolean answered;
        boolean busy;

        Inquiry(RegisteredWorker worker) {
            this.worker = worker;
        }

        void askIfDue() {
            if (client.loop().millis() >= dueAt) {
                dueAt = Long.MAX_VALUE;
                client.connect(
                        worker.reachedAt,
                        ready -> {
                            connection = ready;
                            stream = result.isDone() ? null : ready.open(request, this);
                        },
                        this::onFailure);
            }
        }

        @Override
        public void onMessage(Message message) {
            if (message instanceof Described page) {
                page.partitions().forEach(this::note);
            }
            busy = false;
            sawDrain |= requireNonNull(connection).notice().standing() != WorkerState.SERVING;
            answered = message instanceof Done;
            if (answered) {
                dueAt = client.loop().millis() + ASK_AGAIN_MILLIS;
            }
            if (answered && findings.size() == wanted.size()) {
                advance();
            }
        }

        private void note(Description partition) {
            ByteBuffer name = ByteBuffer.wrap(partition.spec().name());
            if (wanted.contains(name) && request.epochs().contains(partition.epoch())) {
                List<RegisteredWorker> holders =
                        findings.computeIfAbsent(name, key -> new Finding(partition, new ArrayList<>())).holders;
                if (!holders.contains(worker)) {
                    holders.add(worker);
                }
            }
        }

        @Override
        public void onFailure(Throwable cause) {
            busy = RefusedException.is(cause, Reason.BUSY);
            dueAt = client.loop().millis() + RETRY_MILLIS;
        }

        void cancel() {
            if (stream != null) {
                stream.cancel();
            }
        }
    }
}
