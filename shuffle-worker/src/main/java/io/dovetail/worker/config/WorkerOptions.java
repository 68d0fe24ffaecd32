package io.dovetail.worker.config;

import com.google.common.net.InetAddresses;
import io.dovetail.api.WorkerAddress;
import io.dovetail.worker.common.Quantities;
import io.dovetail.worker.tls.TlsFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Every option of a worker. A row here makes its flag, its variable, its key in the file and its help. */
public final class WorkerOptions {
    static final Setting DIR = list(
            "dir",
            "FOLDER",
            "Where to keep data, one folder for each disk; made if missing. Required.",
            texts -> texts.stream().map(Values::folder).toList(),
            WorkerConfig.Builder::dirs,
            WorkerConfig::dirs);

    static final Setting PORT = single(
            "port",
            "N",
            "" + WorkerAddress.DEFAULT_PORT,
            "The data port, which Flink connects to; 0 for any free one.",
            Values::port,
            WorkerConfig.Builder::port,
            WorkerConfig::port);

    static final Setting HTTP_PORT = single(
            "http-port",
            "N",
            "" + WorkerConfig.DEFAULT_HTTP_PORT,
            "The port of the web page, the API and the metrics; 0 for any free one.",
            Values::port,
            WorkerConfig.Builder::httpPort,
            WorkerConfig::httpPort);

    static final Setting CACHE_SIZE = single(
            "jobstore.cache-size",
            "SIZE",
            Quantities.formatBytes(WorkerConfig.DEFAULT_JOB_STORE_CACHE_BYTES),
            "The heap for caching the details of ended jobs.",
            Quantities::bytes,
            WorkerConfig.Builder::jobStoreCacheBytes,
            config -> Quantities.formatBytes(config.jobStoreCacheBytes()));

    public static final List<Setting> ALL = List.of(
            DIR,
            single(
                    "bind",
                    "ADDRESS",
                    "127.0.0.1",
                    "The address to listen on, or 0.0.0.0 for all. The default serves this host alone.",
                    Values::address,
                    WorkerConfig.Builder::bind,
                    config -> InetAddresses.toAddrString(config.bind())),
            PORT,
            HTTP_PORT,
            single(
                    "advertise",
                    "HOST[:PORT]",
                    "",
                    "Where tasks and other workers reach this one, if not where JobManagers do. The port defaults to"
                            + " the data port.",
                    Values::advertised,
                    WorkerConfig.Builder::advertise,
                    config -> config.site()
                            .advertised()
                            .map(at -> at.port() == 0 ? at.host() : at.toString())
                            .orElse("")),
            single(
                    "zone",
                    "NAME",
                    "",
                    "The zone or rack that this worker is in. Copies of a partition go to different ones.",
                    Values::zone,
                    WorkerConfig.Builder::zone,
                    config -> config.site().zone()),
            pemFile(
                    "tls.cert",
                    "A PEM file with this worker's certificate, then any intermediate ones. Turns TLS on for both ports.",
                    WorkerConfig.Builder::tlsCert,
                    TlsFiles::cert),
            pemFile(
                    "tls.key",
                    "A PEM file with the certificate's key, without a passphrase.",
                    WorkerConfig.Builder::tlsKey,
                    TlsFiles::key),
            pemFile(
                    "tls.ca",
                    "A PEM file with the CAs that issue the workers' certificates. All three files are read again when they change.",
                    WorkerConfig.Builder::tlsCa,
                    TlsFiles::ca),
            list(
                    "peers",
                    "HOST:PORT",
                    "Other workers' data ports, beyond those that JobManagers tell of. May include this worker.",
                    Values::workers,
                    WorkerConfig.Builder::peers,
                    WorkerConfig::peers),
            single(
                    "keys",
                    "FILE",
                    "",
                    "A file with a line NAME=SECRET for each key, read again when it changes. Without it, anyone may do anything.",
                    Values::keysFile,
                    (builder, file) -> file.ifPresent(builder::keys),
                    config -> config.keys().map(Path::toString).orElse("none")),
            single(
                    "insecure",
                    Setting.SWITCH,
                    "false",
                    "Lets a worker without keys listen beyond loopback, open to all who reach it.",
                    Values::truth,
                    WorkerConfig.Builder::insecure,
                    WorkerConfig::insecure),
            single(
                    "quota.tenant",
                    "SIZE",
                    "",
                    "The most that the jobs of one tenant may store on this worker.",
                    Values::quota,
                    WorkerConfig.Builder::tenantQuotaBytes,
                    config -> Values.formatQuota(config.tenantQuotaBytes())),
            single(
                    "quota.job",
                    "SIZE",
                    "",
                    "The most that one job may store on this worker.",
                    Values::quota,
                    WorkerConfig.Builder::jobQuotaBytes,
                    config -> Values.formatQuota(config.jobQuotaBytes())),
            single(
                    "restart-wait",
                    "TIME",
                    Quantities.formatDuration(WorkerConfig.DEFAULT_RESTART_WAIT),
                    "How long jobs wait for this worker after SIGTERM, if that is longer than their own wait.",
                    Values::restartWait,
                    WorkerConfig.Builder::restartWait,
                    config -> Quantities.formatDuration(config.restartWait())),
            CACHE_SIZE,
            single(
                    "jobstore.expiration-time",
                    "TIME",
                    Quantities.formatDuration(WorkerConfig.DEFAULT_JOB_STORE_EXPIRATION),
                    "How long the record of an ended job is kept.",
                    Values::expiration,
                    WorkerConfig.Builder::jobStoreExpiration,
                    config -> Quantities.formatDuration(config.jobStoreExpiration())));

    private WorkerOptions() {}

    private static <T> Setting single(
            String key,
            String label,
            String byDefault,
            String description,
            Function<String, T> parse,
            BiConsumer<WorkerConfig.Builder, T> set,
            Function<WorkerConfig, ?> get) {
        return new Setting(
                key,
                label,
                false,
                byDefault,
                description,
                (builder, texts) -> set.accept(builder, parse.apply(texts.get(0))),
                config -> List.of(get.apply(config).toString()));
    }

    private static Setting pemFile(
            String key,
            String description,
            BiConsumer<WorkerConfig.Builder, Optional<Path>> set,
            Function<TlsFiles, Optional<Path>> get) {
        return single(
                key,
                "FILE",
                "",
                description,
                Values::pemFile,
                set,
                config -> get.apply(config.tls()).map(Path::toString).orElse("none"));
    }

    private static <T> Setting list(
            String key,
            String label,
            String description,
            Function<List<String>, List<T>> parse,
            BiConsumer<WorkerConfig.Builder, List<T>> set,
            Function<WorkerConfig, List<T>> get) {
        return new Setting(
                key,
                label,
                true,
                "",
                description,
                (builder, texts) -> set.accept(builder, parse.apply(texts)),
                config -> get.apply(config).stream().map(String::valueOf).toList());
    }
}
