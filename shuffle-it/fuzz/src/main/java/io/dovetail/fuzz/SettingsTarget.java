package io.dovetail.fuzz;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Joiner;
import com.google.common.primitives.Bytes;
import io.dovetail.api.BadSettingException;
import io.dovetail.api.WorkerAddress;
import io.dovetail.master.FlinkOptions;
import io.dovetail.master.core.config.DovetailOptions;
import io.dovetail.sim.rig.Checks;
import io.dovetail.worker.auth.KeysFileCheck;
import io.dovetail.worker.config.WorkerSettings;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/** Fuzzes the settings. The first byte picks the worker's file, its variables, Flink's settings or a keys file. */
final class SettingsTarget implements Target {
    private static final String FILE = """
            dir: [/data/a, "/data/b"]
            bind: 127.0.0.1  # this host
            port: 7470
            peers:
              - worker.example:7470
              - "[2001:db8::2]"
            jobstore: &store
              cache-size: 1.5 MB
              expiration-time: 1h 30min
            """;
    private static final String VARIABLES = """
            DOVETAIL_DIR=/data/a,/data/b
            DOVETAIL_HTTP_PORT=tcp://192.0.2.1:80
            DOVETAIL_PEERS=a.example, b.example:1
            DOVETAIL_JOBSTORE_EXPIRATION_TIME=PT1H
            DOVETAIL_PROT=1
            """;
    private static final String FLINK = """
            dovetail.workers=[a.example:7470; 192.0.2.1, [fe80::1%lo]:1]
            dovetail.replicas=2
            dovetail.compression=zstd
            dovetail.lease=10 min
            dovetail.worker-wait=PT30S
            """;
    private static final String KEYS = """
            # Two during a rotation
            etl=the-old-made-up-secret
            etl = the-new-made-up-secret  # since May
            admin=another-made-up-secret=
            """;

    private final Path file;

    SettingsTarget() {
        // With a hosts file, Java asks no name server for a fuzzed name.
        checkState(System.getProperty("jdk.net.hosts.file") != null, "Run this target through .ci/fuzz");
        file = Path.of(System.getProperty("java.io.tmpdir"), "settings");
    }

    @Override
    public List<byte[]> seeds() {
        return List.of(
                ("0" + FILE).getBytes(UTF_8),
                Bytes.concat(new byte[] {'0'}, FILE.getBytes(StandardCharsets.UTF_16)),
                ("1" + VARIABLES).getBytes(UTF_8),
                ("2" + FLINK).getBytes(UTF_8),
                ("3" + KEYS).getBytes(UTF_8));
    }

    @Override
    public void run(byte[] input) throws IOException {
        if (input.length == 0) {
            return;
        }
        byte[] text = Arrays.copyOfRange(input, 1, input.length);
        switch (input[0] & 3) {
            case 0 -> checkWorker(Map.of(), Files.write(file, text));
            case 1 -> checkWorker(pairs(text), null);
            case 2 -> checkFlink(pairs(text));
            default -> KeysFileCheck.run(Files.write(file, text));
        }
    }

    private static Map<String, String> pairs(byte[] text) {
        Map<String, String> pairs = new TreeMap<>();
        new String(text, UTF_8).lines().filter(line -> line.contains("=")).forEach(line -> {
            int equals = line.indexOf('=');
            pairs.put(line.substring(0, equals), line.substring(equals + 1));
        });
        // These settings would make the worker read a file of the fuzzer's choice.
        pairs.keySet().removeAll(Set.of(WorkerSettings.FILE_VARIABLE, "dovetail.secret-file", "dovetail.tls.ca"));
        return pairs;
    }

    /** What {@code --show-settings} shows must, as a file, give the same settings. */
    private void checkWorker(Map<String, String> variables, @Nullable Path given) throws IOException {
        WorkerSettings settings;
        try {
            settings = resolve(variables, given);
        } catch (BadSettingException declared) {
            return;
        }
        WorkerSettings again = resolve(Map.of(), Files.write(file, settings.describe()));
        Checks.check(valuesOf(again).equals(valuesOf(settings)), "A round trip changes " + settings.describe());
    }

    private static List<Object> valuesOf(WorkerSettings settings) {
        return CommandSpec.forAnnotatedObject(settings.config()).options().stream()
                .map(option -> option.<Object>getValue())
                .toList();
    }

    private static WorkerSettings resolve(Map<String, String> variables, @Nullable Path given) {
        return WorkerSettings.resolve(Map.of(), variables, given == null ? null : given.toString(), warning -> {});
    }

    private static void checkFlink(Map<String, String> pairs) {
        DovetailOptions settings;
        try {
            settings = FlinkOptions.options(Configuration.fromMap(pairs));
        } catch (IllegalConfigurationException declared) {
            return;
        }
        String workers = Joiner.on(',').join(settings.workers());
        Checks.check(WorkerAddress.parseList(workers).equals(settings.workers()), "A round trip changes " + workers);
    }
}
