package io.dovetail.worker.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.api.BadSettingException;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.WorkerLocation;
import io.dovetail.worker.objectstore.BucketUrl;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class WorkerSettingsTest {
    private static final String CLEAN = """
            dir: [/a, /b c]
            port: 7000
            peers: [one, "two:7001"]
            jobstore.cache-size: 10 MB
            jobstore.expiration-time: 7200
            """;

    private static final WorkerConfig EXPECTED = new WorkerConfig().with(config -> {
        config.dirs = List.of(Path.of("/a"), Path.of("/b c"));
        config.port = 7000;
        config.peers = List.of(new WorkerAddress("one", 7470), new WorkerAddress("two", 7001));
        config.jobStoreCacheBytes = 10 << 20;
        config.jobStoreExpiration = Duration.ofHours(2);
    });

    private final List<String> warnings = new ArrayList<>();

    @TempDir
    Path directory;

    static Stream<byte[]> savedFiles() {
        String nested = """
                ---
                # Nested, with comments and quotes.
                dir:
                - '/a'
                - /b c   # the second disk
                "port": '07000'
                peers: one, two:7001
                jobstore:
                    cache-size: 10m
                    expiration-time: 2 hours
                ...
                """;
        return Stream.of(
                CLEAN.getBytes(UTF_8),
                nested.getBytes(UTF_8),
                CLEAN.strip().getBytes(UTF_8),
                (CLEAN + CLEAN + "\u001A").getBytes(UTF_8),
                CLEAN.replace("/b c", "“/b c”").replace("\n", "\u200B\n").getBytes(UTF_8),
                CLEAN.replace("\n", "\r").getBytes(UTF_8),
                CLEAN.replace("\n", "\n---\n").getBytes(UTF_8),
                CLEAN.replace(" ", "\u00A0").getBytes(UTF_8),
                CLEAN.replace(": ", ":\t").replace("\n", " \t\n").getBytes(UTF_8),
                (CLEAN + "jobstore:\n#  cache-size: 1g\n").getBytes(UTF_8),
                ("\uFEFF" + nested.replace("\n", "\r\n")).getBytes(UTF_8),
                ("\uFEFF" + CLEAN).getBytes(UTF_16LE),
                ("\uFEFF" + CLEAN).getBytes(UTF_16BE),
                ("# Größe\n" + CLEAN).getBytes(ISO_8859_1));
    }

    @ParameterizedTest
    @MethodSource("savedFiles")
    void aFileAsPeopleSaveItReadsLikeACleanOne(byte[] content) throws IOException {
        assertThat(fromFile(content).config()).usingRecursiveComparison().isEqualTo(EXPECTED);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            true  | # The endkeys: /etc/keys
            true  | zone: a # rack 1http-port: 80
            true  | # Limits.quota.job: 5 GB
            true  | # The store  cache-size: 5 MB
            true  | # Otherspeers: [a, b]
            true  | # Disks  - /b
            false | # http-port: 80
            false | #keys: /etc/keys
            false | #  cache-size: 5 MB
            false | # Before May, tls.key: /etc/key
            false | # Support: ops@example.com
            false | #  - /b
            """)
    void warnsOfALineThatWasAppendedToAComment(boolean isJoined, String line) throws IOException {
        fromFile("dir: /a\n" + line);

        assertThat(warnings).hasSize(isJoined ? 1 : 0).allMatch(warning -> warning.contains("line 2: the comment"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "disk-limit: 2 GB;object-store.url: s3://b-1/Team/a;object-store.region: eu-west-1;object-store.endpoint: http://minio:9000",
                "disk-limit: 2g;object-store:;  url: ' S3A://b-1/Team/a/ ';  region: EU-West-1;  endpoint: HTTP://MinIO:9000/"
            })
    void readsABucketAndShowsItSoThatItReadsBack(String lines) throws IOException {
        WorkerSettings settings = fromFile("dir: /a\n" + lines.replace(';', '\n'));

        assertThat(List.of(settings, fromFile(String.join("\n", settings.describe()))))
                .allSatisfy(read -> {
                    assertThat(read.config().diskLimitBytes).isEqualTo(2L << 30);
                    assertThat(read.config().objectStoreUrl).contains(new BucketUrl("b-1", "Team/a/"));
                    assertThat(read.config().objectStoreRegion).contains("eu-west-1");
                    assertThat(read.config().objectStoreEndpoint).contains(URI.create("http://minio:9000"));
                });
    }

    @Test
    void refusesAnEndpointWithoutABucket() {
        assertThatThrownBy(() -> fromFile("dir: /a\nobject-store.endpoint: http://minio:9000"))
                .hasMessageContaining("Missing --object-store.url");
    }

    @ParameterizedTest
    @ValueSource(strings = {"url: s3://id:hidden@b-1/a", "endpoint: http://id:hidden@minio"})
    void refusesCredentialsInAUrlWithoutShowingThem(String line) {
        assertThatThrownBy(() -> fromFile("dir: /a\nobject-store." + line))
                .hasMessageContaining("it takes no credentials")
                .hasMessageNotContaining("hidden");
    }

    @Test
    void whatIsShownCanBeReadBack() throws IOException {
        assertThat(fromFile(String.join("\n", fromFile(CLEAN).describe())).config())
                .usingRecursiveComparison()
                .isEqualTo(EXPECTED);
    }

    @Test
    void aFlagWinsOverAVariableAndThatOverTheFile() throws IOException {
        Path file = Files.writeString(directory.resolve("f.yaml"), "dir: /file\nport: 1\nhttp-port: 2\npeers: one\n");
        WorkerConfig config = WorkerSettings.resolve(
                        Map.of("port", List.of("5")),
                        Map.of(
                                "DOVETAIL_CONFIG", file.toString(),
                                "DOVETAIL_PORT", "3",
                                "DOVETAIL_DIR", "/x, /y",
                                "DOVETAIL_PEERS", ""),
                        null,
                        warnings::add)
                .config();
        assertThat(config.port).isEqualTo(5);
        assertThat(config.dirs).containsExactly(Path.of("/x"), Path.of("/y"));
        assertThat(config.peers).isEmpty();
        assertThat(config.httpPort).isEqualTo(2);
        assertThat(warnings).isEmpty();
    }

    @Test
    void theVariablesOfAKubernetesServiceDoNoHarm() throws IOException {
        Path file = Files.writeString(directory.resolve("f.yaml"), CLEAN);
        Map<String, String> injected = Map.of(
                "DOVETAIL_PORT", "tcp://10.0.0.1:7470",
                "DOVETAIL_HTTP_PORT", "tcp://10.0.0.2:7471",
                "DOVETAIL_SERVICE_HOST", "10.0.0.1",
                "DOVETAIL_SERVICE_PORT", "7470",
                "DOVETAIL_SERVICE_PORT_HTTP", "7471",
                "DOVETAIL_PORT_7470_TCP", "tcp://10.0.0.1:7470",
                "DOVETAIL_PORT_7470_TCP_PORT", "7470",
                "DOVETAIL_0_PORT", "tcp://10.0.0.3:7470");
        assertThat(WorkerSettings.resolve(Map.of(), injected, file.toString(), warnings::add)
                        .config())
                .usingRecursiveComparison()
                .isEqualTo(EXPECTED);
        assertThat(warnings).isEmpty();
    }

    @Test
    void warnsOfAMisspeltVariableAndOfACacheThatCannotFit() {
        fromVariables(Map.of("DOVETAIL_DIR", "/a", "DOVETAIL_HTTPPORT", "1", "DOVETAIL_JOBSTORE_CACHE_SIZE", "9 TB"));
        assertThat(warnings)
                .satisfiesExactly(
                        first -> assertThat(first).contains("DOVETAIL_HTTPPORT", "Did you mean DOVETAIL_HTTP_PORT?"),
                        second -> assertThat(second).contains("jobstore.cache-size", "-Xmx"));
    }

    @ParameterizedTest
    @CsvSource({
        "Worker-1.example, worker-1.example:7470",
        "192.0.2.1:9000, 192.0.2.1:9000",
        "2001:db8::1, [2001:db8::1]:7470",
        "[2001:db8::1]:9000, [2001:db8::1]:9000"
    })
    void anAdvertisedAddressHasTheDataPortUnlessItStatesAnother(String typed, String meant) throws IOException {
        WorkerSettings settings = fromFile("dir: /a\nzone: ' a '\nadvertise: '" + typed + "'");
        WorkerLocation location = settings.config().location();

        assertThat(location.withDefaultPort(7470).advertised().orElseThrow()).hasToString(meant);
        assertThat(location.zone()).isEqualTo("a");
        assertThat(fromFile(String.join("\n", settings.describe())).config().location())
                .isEqualTo(location);
    }

    @ParameterizedTest
    @CsvSource({
        "DOVETAIL_ADVERTISE, 0.0.0.0, all interfaces",
        "DOVETAIL_ADVERTISE, [::]:7470, all interfaces",
        "DOVETAIL_ADVERTISE, host:0, has port 0",
        "DOVETAIL_ADVERTISE, 'one,two', no valid host name",
        "DOVETAIL_ADVERTISE, http://host, is a URL",
        "DOVETAIL_ZONE, $(ZONE), is not a zone's name"
    })
    void aLocationThatNobodyCouldUseIsRefused(String variable, String value, String why) {
        assertThatThrownBy(() -> fromVariables(Map.of("DOVETAIL_DIR", "/a", variable, value)))
                .hasMessageContainingAll(variable, value, why);
    }

    @Test
    void aDirectoryThatJavaCouldNotDecodeIsRefused() {
        assertThatThrownBy(() -> fromVariables(Map.of("DOVETAIL_DIR", "/gr\uFFFDe")))
                .hasMessageContainingAll("DOVETAIL_DIR", "LC_ALL");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/a\177b", "null", "/a---", "/a- b", "/a\u200Bb", "/a\u2009b", "/a# b"})
    void whatIsShownReadsBackAsAFile(String dir) throws IOException {
        WorkerSettings settings = fromVariables(Map.of("DOVETAIL_DIR", dir));
        assertThat(fromFile(String.join("\n", settings.describe())).config())
                .usingRecursiveComparison()
                .isEqualTo(settings.config());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"BIND", "PORT", "TLS_CA", "KEYS", "INSECURE", "QUOTA_JOB", "RESTART_WAIT", "JOBSTORE_CACHE_SIZE"
            })
    void anEmptyVariableIsRefused(String name) {
        assertThatThrownBy(() -> fromVariables(Map.of("DOVETAIL_DIR", "/a", "DOVETAIL_" + name, "")))
                .hasMessageStartingWith("DOVETAIL_" + name + ": '' is not");
    }

    @Test
    void theLargestCacheSizeIsShownAsASize() {
        assertThat(fromVariables(Map.of("DOVETAIL_DIR", "/a", "DOVETAIL_JOBSTORE_CACHE_SIZE", "" + Long.MAX_VALUE))
                        .describe())
                .anyMatch(line -> line.startsWith("jobstore.cache-size: " + Long.MAX_VALUE));
    }

    @Test
    void aBadVariableIsNamed() {
        assertThatThrownBy(() -> fromVariables(Map.of("DOVETAIL_DIR", "/a", "DOVETAIL_PORT", "http")))
                .hasMessageStartingWith("DOVETAIL_PORT: 'http' is not a port");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            prot: 1                          | line 2: the key 'prot' is unknown. Did you mean port?
            HTTP_PORT: 1                     | Did you mean http-port?
            http:;  port: 1                  | the key 'http.port' is unknown. Did you mean http-port?
            dovetail:;  port: 1              | the key 'dovetail.port' is unknown. Did you mean port?
            jobstore:;cache-size: 1          | line 3: the key 'cache-size' is unknown. Did you mean jobstore.cache-size?
            port: _NULL_                     | line 2, port: it
            keys: _NULL_                     | line 2, keys: it
            peers: ["a\\0b"]                 | line 2, peers: it
            jobstore:;  cachesize: 1         | Did you mean jobstore.cache-size?
            jobstore: &loop {a: *loop}       | is unknown
            port: 1;port: 2                  | line 3: port is set again, after
            port:                            | line 2: port has no value
            port: [1, 2]                     | port must be a single value
            port:1;bind: ::1                 | line 2: this is not valid YAML
            jobstore:;\tcache-size: 1        | line 3: this is not valid YAML
            port: 7.470                      | line 2, port: '7.470' is not a port
            bind: 7470                       | '7470' is not an IP address
            peers: [one:99999]               | 'one:99999' has a bad port
            jobstore.cache-size: 1,5 GB      | '1,5 GB' is not a size
            jobstore.expiration-time: 0      | '0' is not a time from 1 s
            jobstore.expiration-time: 1:30   | '1:30' is not a time
            disk-limit: 200                  | line 2, disk-limit: '200' is not a size from 32 MB
            object-store.url: b-1/shuffle    | 'b-1/shuffle' is not s3://BUCKET/PREFIX
            object-store.url: https://b-1/a  | a server's address goes into --object-store.endpoint
            object-store.url: s3://B-1/a     | with a bucket of 3 to 63 lower-case letters
            object-store.url: s3:///b-1/a    | with a bucket of 3 to 63 lower-case letters
            object-store.url: s3://b-1/a//b  | single slashes
            object-store.url: s3://b-1/a/..  | single slashes
            object-store.url: s3://b-1/a/*   | single slashes
            object-store.region: EU (Ireland) | is not a region
            object-store.endpoint: minio:9000 | is not a URL with only a host and a port
            object-store.endpoint: http://minio/b-1 | is not a URL with only a host and a port
            objectstore.url: s3://b-1/a      | Did you mean object-store.url?
            """)
    void refusesAWrongFileAtItsLine(String lines, String explanation) {
        assertThatThrownBy(() -> fromFile("dir: /a\n" + lines.replace(';', '\n')))
                .isInstanceOf(BadSettingException.class)
                .hasMessageContaining("worker.yaml")
                .hasMessageContaining(explanation);
    }

    @ParameterizedTest
    @ValueSource(strings = {"~/data", "$HOME/data", "/mnt/${DISK}", "“/data", "/data /", "\n  - /a\n    - /b"})
    void refusesADirectoryThatIsNotTheOneMeant(String dir) {
        assertThatThrownBy(() -> fromFile("dir: " + dir)).hasMessageContainingAll("dir: '", "is not");
    }

    @Test
    void refusesAFileThatCannotBeSettings() {
        assertThatThrownBy(() -> fromFile("dir: /größe".getBytes(ISO_8859_1))).hasMessageContaining("not UTF-8");
        assertThatThrownBy(() -> fromFile("dir=/a")).hasMessageContaining("expected lines such as");
        assertThatThrownBy(() -> fromFile(new byte[100])).hasMessageContaining("has NUL bytes from line 1");
        assertThatThrownBy(() -> fromFile("#".repeat(2 << 20))).hasMessageContaining("limit of 1 MB");
        assertThatThrownBy(() -> fromVariables(Map.of("DOVETAIL_CONFIG", directory + "/none")))
                .hasMessageContaining("does not exist");
    }

    private WorkerSettings fromVariables(Map<String, String> variables) {
        return WorkerSettings.resolve(Map.of(), variables, null, warnings::add);
    }

    private WorkerSettings fromFile(String text) throws IOException {
        return fromFile(text.getBytes(UTF_8));
    }

    private WorkerSettings fromFile(byte[] content) throws IOException {
        Path file = Files.write(directory.resolve("worker.yaml"), content);
        return WorkerSettings.resolve(Map.of(), Map.of(), file.toString(), warnings::add);
    }
}
