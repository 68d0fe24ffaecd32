package io.dovetail.it.console;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** Two workers in this JVM, of which the first is asked and knows of the second. */
final class Service implements AutoCloseable {
    private static final String HOST = "127.0.0.1";

    final Worker second;
    final Worker first;

    Service(Path directory) throws IOException {
        this(directory, new WorkerConfig());
    }

    Service(Path directory, WorkerConfig config) throws IOException {
        config.with(c -> c.port = 0).with(c -> c.httpPort = 0);
        second = Worker.start(config.with(c -> c.dirs = List.of(directory.resolve("second"))));
        first = Worker.start(config.with(c -> c.dirs = List.of(directory.resolve("first")))
                .with(c -> c.peers = List.of(new WorkerAddress(HOST, second.port()))));
    }

    /** Starts workers that need one of these keys, which they read from {@link #keysFile}. */
    static Service withKeys(Path directory, Key... keys) throws IOException {
        return withKeys(directory, new WorkerConfig(), keys);
    }

    static Service withKeys(Path directory, WorkerConfig config, Key... keys) throws IOException {
        List<String> lines = Arrays.stream(keys)
                .map(key -> key.principal().name() + "=" + key.secret().reveal())
                .toList();
        Path file = Files.write(keysFile(directory), lines);
        return new Service(directory, config.with(c -> c.keys = Optional.of(file)));
    }

    static Path keysFile(Path directory) {
        return directory.resolve("keys");
    }

    String url() {
        return "http://" + HOST + ":" + first.httpPort();
    }

    String addresses() {
        return HOST + ":" + first.port() + "," + HOST + ":" + second.port();
    }

    long storedBytes() {
        return first.stats().storedBytes() + second.stats().storedBytes();
    }

    /** Gives the second worker these records, as a shuffle master would. */
    void keep(List<JobRecord> jobs, Key... keys) {
        Credentials credentials = Credentials.of(List.of(keys), "the test");
        try (ShuffleClient client = new ShuffleClient(new SocketNetwork("test"), new MemoryBudget(0, 1), credentials)) {
            for (JobRecord job : jobs) {
                CompletableFuture.supplyAsync(
                                () -> client.call(
                                        Endpoint.of(HOST, second.port()),
                                        new PutJob(job, OptionalLong.empty()),
                                        Done.class),
                                client.loop())
                        .join()
                        .join();
            }
        }
    }

    @Override
    public void close() {
        first.close();
        second.close();
    }
}
