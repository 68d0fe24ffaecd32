package io.dovetail.worker.config;

import io.dovetail.api.WorkerAddress;
import io.dovetail.api.WorkerLocation;
import io.dovetail.worker.objectstore.BucketUrl;
import io.dovetail.worker.store.FileAccess;
import io.dovetail.worker.store.Quotas;
import io.dovetail.worker.tls.TlsFiles;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import picocli.CommandLine.Option;

/**
 * The options of a worker. Each declaration here makes a flag, a variable, a key in the settings file and a line of
 * help, and its initial value is the default. {@code Worker.start} reads the fields once.
 */
public final class WorkerConfig {
    public static final int DEFAULT_HTTP_PORT = 7471;

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            parameterConsumer = Converters.Directories.class,
            description = "Where to keep data, one directory for each disk; made if missing. Required.")
    public List<Path> dirs = List.of();

    @Option(
            names = "--bind",
            paramLabel = "ADDRESS",
            description = "The address to listen on, or 0.0.0.0 for all. The default serves this host alone.")
    public InetAddress bind = InetAddress.getLoopbackAddress();

    @Option(
            names = "--port",
            paramLabel = "N",
            description = "The data port, which Flink and Spark connect to; 0 for any free one.")
    public int port = WorkerAddress.DEFAULT_PORT;

    @Option(
            names = "--http-port",
            paramLabel = "N",
            description = "The port of the web page, the API and the metrics; 0 for any free one.")
    public int httpPort = DEFAULT_HTTP_PORT;

    /** Port 0 stands for the data port. */
    @Option(
            names = "--advertise",
            paramLabel = "HOST[:PORT]",
            converter = Converters.Advertised.class,
            description = "Where tasks and other workers reach this one, if not where JobManagers do. The port"
                    + " defaults to the data port.")
    public Optional<WorkerAddress> advertise = Optional.empty();

    @Option(
            names = "--zone",
            paramLabel = "NAME",
            converter = Converters.Zone.class,
            description = "The zone or rack that this worker is in. Replicas of a partition go to different ones.")
    public String zone = "";

    @Option(
            names = "--tls.cert",
            paramLabel = "FILE",
            description = "A PEM file with this worker's certificate, then any intermediate ones. Turns TLS on for"
                    + " both ports.")
    public Optional<Path> tlsCert = Optional.empty();

    @Option(
            names = "--tls.key",
            paramLabel = "FILE",
            description = "A PEM file with the certificate's key, without a passphrase.")
    public Optional<Path> tlsKey = Optional.empty();

    @Option(
            names = "--tls.ca",
            paramLabel = "FILE",
            description = "A PEM file with the CAs that issue the workers' certificates. All three files are read"
                    + " again when they change.")
    public Optional<Path> tlsCa = Optional.empty();

    @Option(
            names = "--peers",
            paramLabel = "HOST:PORT",
            parameterConsumer = Converters.Peers.class,
            description = "Other workers' data ports, beyond those that JobManagers announce. May include this worker.")
    public List<WorkerAddress> peers = List.of();

    @Option(
            names = "--keys",
            paramLabel = "FILE",
            converter = Converters.KeysFile.class,
            description = "A file with a line NAME=SECRET for each key, read again when it changes. Without it,"
                    + " anyone may do anything.")
    public Optional<Path> keys = Optional.empty();

    @Option(
            names = "--insecure",
            paramLabel = "true|false",
            parameterConsumer = Converters.Switch.class,
            description = "Lets a worker without keys listen beyond loopback, open to all who reach it.")
    public boolean insecure;

    @Option(
            names = "--quota.tenant",
            paramLabel = "SIZE",
            converter = Converters.Quota.class,
            description = "The most that the jobs of one tenant may store on this worker.")
    public long tenantQuotaBytes = Quotas.UNLIMITED;

    @Option(
            names = "--quota.job",
            paramLabel = "SIZE",
            converter = Converters.Quota.class,
            description = "The most that one job may store on this worker.")
    public long jobQuotaBytes = Quotas.UNLIMITED;

    @Option(
            names = "--quota.file",
            paramLabel = "FILE",
            description =
                    "A YAML file with quotas by tenant, read again when it changes. It overrides the two settings above.")
    public Optional<Path> quotaFile = Optional.empty();

    @Option(
            names = "--disk-limit",
            paramLabel = "SIZE",
            converter = Converters.DiskLimit.class,
            description = "The most that each --dir may hold, if that is less than its file system has.")
    public long diskLimitBytes = Long.MAX_VALUE;

    @Option(
            names = "--object-store.url",
            paramLabel = "s3://BUCKET/PREFIX",
            converter = Converters.ObjectStoreUrl.class,
            description = "Where data goes when a disk fills up, in a drain without another worker, and for backups.")
    public Optional<BucketUrl> objectStoreUrl = Optional.empty();

    @Option(
            names = "--object-store.region",
            paramLabel = "NAME",
            converter = Converters.Region.class,
            description = "The bucket's region. The default is the AWS SDK's, as from AWS_REGION.")
    public Optional<String> objectStoreRegion = Optional.empty();

    @Option(
            names = "--object-store.endpoint",
            paramLabel = "URL",
            converter = Converters.Endpoint.class,
            description = "The address of an S3 server other than Amazon's, such as MinIO.")
    public Optional<URI> objectStoreEndpoint = Optional.empty();

    @Option(
            names = "--restart-wait",
            paramLabel = "TIME",
            converter = Converters.RestartWait.class,
            description = "How long jobs wait for this worker after SIGTERM, if that is longer than their own wait.")
    public Duration restartWait = Duration.ofMinutes(5);

    @Option(
            names = "--jobstore.cache-size",
            paramLabel = "SIZE",
            description = "The heap for caching the details of ended jobs.")
    public long jobStoreCacheBytes = 50L << 20;

    @Option(
            names = "--jobstore.expiration-time",
            paramLabel = "TIME",
            converter = Converters.Expiration.class,
            description = "How long the record of an ended job is kept.")
    public Duration jobStoreExpiration = Duration.ofHours(1);

    /**
     * Direct memory for frames on their way to or from the disks. The other half of the JVM's limit covers merging, the
     * buffer pool's rounding and the sockets' buffers.
     */
    public long memoryBytes = Math.min(io.netty.util.internal.PlatformDependent.maxDirectMemory() / 2, 1L << 30);

    public FileAccess fileAccess = FileAccess.SYSTEM;

    /** How long a request to the object store may go without moving data. */
    public Duration objectStoreStallTimeout = Duration.ofSeconds(15);

    /** Returns the defaults on any two free ports, for a worker that is embedded in another program. */
    public static WorkerConfig onFreePorts(Path... dirs) {
        return new WorkerConfig().with(config -> {
            config.dirs = List.of(dirs);
            config.port = 0;
            config.httpPort = 0;
        });
    }

    /** Applies a change, and returns this object. */
    public WorkerConfig with(Consumer<WorkerConfig> change) {
        change.accept(this);
        return this;
    }

    public WorkerLocation location() {
        return new WorkerLocation(WorkerLocation.zoneOf(zone), advertise);
    }

    public TlsFiles tls() {
        return new TlsFiles(tlsCert, tlsKey, tlsCa);
    }
}
