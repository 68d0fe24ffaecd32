package io.dovetail.testing;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Splitter;
import io.dovetail.api.Ids;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.http.apache5.ProxyConfiguration;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** A MinIO server on the loopback address, with one bucket. It needs {@code minio} on the {@code PATH}. */
public final class Minio implements AutoCloseable {
    public static final String BUCKET = "shuffle";
    public static final String REGION = "us-east-1";

    private final String accessKey = "test";
    private final String secretKey = Ids.format(Ids.random()) + Ids.format(Ids.random());
    private final int port = Loopback.freePort();
    private final ProcessGroup group;
    private final S3Client client;
    private final ChildProcess process;

    private Minio(Path folder) {
        group = new ProcessGroup(folder);
        ProxyConfiguration noProxy = ProxyConfiguration.builder()
                .useEnvironmentVariableValues(false)
                .useSystemPropertyValues(false)
                .build();
        client = S3Client.builder()
                .region(Region.of(REGION))
                .endpointOverride(URI.create(endpoint()))
                .forcePathStyle(true)
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create(accessKey, secretKey)))
                .httpClientBuilder(Apache5HttpClient.builder().proxyConfiguration(noProxy))
                .build();
        ProcessBuilder command = new ProcessBuilder(
                "minio",
                "server",
                "--address",
                Loopback.HOST + ":" + port,
                "--certs-dir",
                group.subfolder("certs").toString(),
                group.subfolder("data").toString());
        command.environment().keySet().removeIf(name -> name.startsWith("MINIO_"));
        command.environment()
                .putAll(Map.of(
                        "MINIO_ROOT_USER", accessKey,
                        "MINIO_ROOT_PASSWORD", secretKey,
                        "MINIO_SITE_REGION", REGION,
                        "MINIO_BROWSER", "off",
                        // Otherwise it asks its makers' server for a newer release.
                        "MINIO_UPDATE", "off"));
        process = new ChildProcess(group.logFile("minio"), run -> command, run -> createBucket());
    }

    public static boolean isInstalled() {
        return Splitter.on(File.pathSeparator)
                .omitEmptyStrings()
                .splitToStream(System.getenv().getOrDefault("PATH", ""))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, "minio")));
    }

    /** Starts a server whose files all go into a directory that the caller deletes, and waits until it serves. */
    public static Minio start(Path folder) {
        checkState(isInstalled(), "minio is not on the PATH; conda-forge has it as minio-server");
        Minio minio = new Minio(folder);
        try {
            minio.group.launch(minio.process).awaitReady();
            return minio;
        } catch (RuntimeException | AssertionError e) {
            minio.close();
            throw e;
        }
    }

    private void createBucket() throws IOException {
        Loopback.request("GET", Loopback.HOST, port, "/minio/health/cluster");
        try {
            if (client.listBuckets().buckets().isEmpty()) {
                client.createBucket(request -> request.bucket(BUCKET));
            }
        } catch (SdkException e) {
            throw new IOException(e);
        }
    }

    public int port() {
        return port;
    }

    public String endpoint() {
        return "http://" + Loopback.HOST + ":" + port;
    }

    public ChildProcess process() {
        return process;
    }

    /** Returns a client with all rights, which this object closes. */
    public S3Client client() {
        return client;
    }

    /** Returns the flags of a worker that uses this prefix of the bucket. */
    public List<String> workerFlags(String prefix) {
        return List.of(
                "--object-store.url",
                "s3://" + BUCKET + "/" + prefix,
                "--object-store.region",
                REGION,
                "--object-store.endpoint",
                endpoint());
    }

    /** Gives a worker this server's keys, and takes away every other source of credentials and every proxy. */
    public void configure(Map<String, String> environment) {
        environment
                .keySet()
                .removeIf(name ->
                        name.startsWith("AWS_") || name.toLowerCase(Locale.ROOT).endsWith("_proxy"));
        environment.putAll(Map.of(
                "AWS_ACCESS_KEY_ID", accessKey,
                "AWS_SECRET_ACCESS_KEY", secretKey,
                "AWS_EC2_METADATA_DISABLED", "true",
                "AWS_SHARED_CREDENTIALS_FILE", "/dev/null",
                "AWS_CONFIG_FILE", "/dev/null"));
    }

    /** Returns the size of each object whose key begins with the prefix. */
    public SortedMap<String, Long> objects(String prefix) {
        SortedMap<String, Long> sizes = new TreeMap<>();
        client.listObjectsV2Paginator(request -> request.bucket(BUCKET).prefix(prefix))
                .contents()
                .forEach(object -> sizes.put(object.key(), object.size()));
        return sizes;
    }

    @Override
    public void close() {
        client.close();
        group.close();
    }
}
