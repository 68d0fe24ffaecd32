package io.dovetail.worker.cli;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.FanOut;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.api.tls.TlsMismatchException;
import io.dovetail.api.wire.BucketMessages.BucketStatus;
import io.dovetail.api.wire.BucketMessages.CheckBucket;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.worker.common.ConnectionProblem;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** Tries each address of a list of workers as Flink would: the name, the connection, a write and a read. */
record ConnectivityCheck(
        ShuffleClient client, Principal principal, ExecutorService threads, Map<WorkerAddress, String> names) {
    /** {@code workerId} is empty unless a worker answered, and {@code problem} is empty if all went well. */
    record Finding(String address, String workerId, String problem, long millis, String bucketUrl) {
        Finding(String address, String workerId, String problem, long millis) {
            this(address, workerId, problem, millis, "");
        }
    }

    private static final int STEP_SECONDS = 10;
    private static final int WORKERS_AT_ONCE = 32;

    /** {@code names} has the host name to expect in the certificate, for workers that are given by IP address. */
    static List<Finding> of(
            List<WorkerAddress> addresses, Map<WorkerAddress, String> names, KeyOptions key, ClientTls tls)
            throws CommandException {
        Credentials credentials = key.credentials();
        ExecutorService threads =
                Executors.newFixedThreadPool(WORKERS_AT_ONCE, new DefaultThreadFactory("dovetail-check", true));
        try (ShuffleClient client =
                new ShuffleClient(new SocketNetwork("dovetail-client", tls), new MemoryBudget(0, 1), credentials)) {
            ConnectivityCheck check = new ConnectivityCheck(client, key.principal(), threads, names);
            List<List<Finding>> byName = all(addresses, check::checkName).join();
            return byName.stream().flatMap(List::stream).toList();
        } finally {
            threads.shutdownNow();
        }
    }

    private CompletableFuture<List<Finding>> checkName(WorkerAddress name) {
        CompletableFuture<List<Endpoint>> lookup =
                client.network().resolve(name).orTimeout(STEP_SECONDS, SECONDS);
        return lookup.handle((endpoints, failure) -> failure == null
                        ? all(endpoints, endpoint -> supplyAsync(() -> check(named(name, endpoint)), threads))
                        : completedFuture(
                                List.of(new Finding(name.toString(), "", "cannot look it up: " + explain(failure), 0))))
                .thenCompose(findings -> findings);
    }

    private Endpoint named(WorkerAddress address, Endpoint endpoint) {
        return new Endpoint(names.getOrDefault(address, endpoint.name()), endpoint.ip(), endpoint.port());
    }

    private Finding check(Endpoint worker) {
        String id = "";
        String step = "connect";
        try {
            id = Ids.format(
                    await(client.loop().submit(() -> client.connect(worker))).workerId());
            step = "write";
            Heartbeat heartbeat = new Heartbeat(List.of(), List.of(), List.of());
            HeartbeatResponse response =
                    await(client.loop().submit(() -> client.call(worker, heartbeat, HeartbeatResponse.class)));
            String unavailableReason = response.status().unavailableReason();
            if (!unavailableReason.isEmpty()) {
                throw new IOException(unavailableReason);
            }
            long start = System.nanoTime();
            try (RoundTrip trip = new RoundTrip(client, worker, principal.newEpoch())) {
                trip.write();
                step = "read back";
                trip.read();
                step = "delete";
            }
            long millis = (System.nanoTime() - start) / 1_000_000;
            String bucketUrl = response.bucket().map(BucketStatus::url).orElse("");
            return new Finding(
                    worker.toString(),
                    id,
                    bucketUrl.isEmpty() ? "" : problemOfBucket(worker, bucketUrl),
                    millis,
                    bucketUrl);
        } catch (IOException | CompletionException e) {
            return new Finding(worker.toString(), id, "cannot " + step + ": " + explain(e) + advice(id, e), 0);
        }
    }

    /** The worker makes the requests, since only it has the credentials. */
    private String problemOfBucket(Endpoint worker, String url) {
        try {
            await(client.loop().submit(() -> client.call(worker, new CheckBucket(), Done.class)));
            return "";
        } catch (CompletionException e) {
            return Failures.unwrap(e) instanceof RefusedException refusal
                    ? "it " + refusal.getMessage()
                    : "it cannot use " + url + ": " + explain(e);
        }
    }

    static <T> T await(CompletableFuture<T> step) {
        return step.copy().orTimeout(STEP_SECONDS, SECONDS).join();
    }

    private static String explain(Throwable failure) {
        Throwable cause = Failures.unwrap(failure);
        if (cause instanceof TimeoutException) {
            return "no answer within " + STEP_SECONDS + " s";
        }
        return ConnectionProblem.of(cause).text();
    }

    private static String advice(String workerId, Throwable failure) {
        Throwable cause = Failures.unwrap(failure);
        if (!workerId.isEmpty()) {
            return "; see the worker's log";
        }
        if (cause instanceof TlsMismatchException || RefusedException.is(cause, Reason.DENIED)) {
            return "";
        }
        if (RefusedException.is(cause, Reason.BAD_KEY)) {
            // A valid key at a wrong address has no error code of its own, so the message decides.
            return String.valueOf(cause.getMessage()).contains("made for another address")
                    ? ", or check it at an address of its own, with no tunnel or proxy between"
                    : "; check --keys and --as, since the data port takes no token";
        }
        if (cause instanceof ProtocolException || cause instanceof EOFException) {
            return String.valueOf(cause.getMessage()).contains("--port")
                    ? ""
                    : "; check that this is a worker's --port";
        }
        return "; check that a worker runs with this --port, and that its --bind and any firewall let this host in";
    }

    /** Starts all checks, and gives the results in the order of the items. */
    private static <T, R> CompletableFuture<List<R>> all(List<T> items, Function<T, CompletableFuture<R>> check) {
        return FanOut.ask(items, check).thenApply(all -> {
            if (!all.failures().isEmpty()) {
                throw new CompletionException(all.failures().values().iterator().next());
            }
            return items.stream().map(all.answers()::get).toList();
        });
    }
}
