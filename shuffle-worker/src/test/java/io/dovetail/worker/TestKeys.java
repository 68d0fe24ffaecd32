package io.dovetail.worker;

import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.worker.config.WorkerConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Keys for tests, with workers and clients that use them. */
final class TestKeys {
    static final Key ETL = key("etl");
    static final Key ADS = key("ads");
    static final Key ADMIN = key("admin");
    static final Key PEER = key("peer");

    private TestKeys() {}

    static Key key(String name) {
        return new Key(name, Secret.random());
    }

    /** Writes the keys file for the worker that has this data directory. */
    static Path write(Path directory, Key... keys) throws IOException {
        return Files.write(
                directory.resolveSibling(directory.getFileName() + ".keys"),
                Stream.of(keys)
                        .map(key -> key.principal() + "=" + key.secret().reveal())
                        .toList());
    }

    static WorkerConfig workerIn(Path directory, Key... keys) throws IOException {
        Path file = write(directory, keys);
        return TestClient.workerIn(directory).with(c -> c.keys = Optional.of(file));
    }

    /** Returns a client with a new epoch of its own. */
    static TestClient job(Key... keys) {
        return clientFor(keys[0].principal().newEpoch(), keys);
    }

    static TestClient clientFor(long epoch, Key... keys) {
        return new TestClient(epoch, 0, ClientTls.OFF, Credentials.of(List.of(keys), "the test"));
    }
}
