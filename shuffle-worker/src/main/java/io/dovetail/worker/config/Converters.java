package io.dovetail.worker.config;

import static com.google.common.base.Preconditions.checkArgument;
import static io.dovetail.worker.common.Quantities.expected;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.tls.PemFile;
import io.dovetail.api.wire.DrainMessages;
import io.dovetail.worker.common.Quantities;
import io.dovetail.worker.objectstore.BucketUrl;
import io.dovetail.worker.store.Quotas;
import java.io.File;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Stack;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;

/** Parses the values of the worker's options. An error names the value and the expected form, but not its origin. */
final class Converters {
    static final String NONE = "none";
    /** Separates the values of a list option on their way to picocli. No path or address can contain it. */
    static final String SEPARATOR = "\0";

    private static final CharMatcher QUOTES = CharMatcher.anyOf("\"'“”„‘’");
    private static final Duration MAX_EXPIRATION = Duration.ofDays(36_500);
    private static final long MIN_QUOTA_BYTES = 1 << 20;
    private static final long MIN_DISK_LIMIT_BYTES = 32 << 20;

    private Converters() {}

    /** Registers the converters for options that name none of their own. */
    static CommandLine registerOn(CommandLine parser) {
        return parser.registerConverter(int.class, Converters::port)
                .registerConverter(long.class, Quantities::bytes)
                .registerConverter(InetAddress.class, Converters::address)
                .registerConverter(
                        Path.class, text -> trim(text).equals(NONE) ? null : path(PemFile.checkIsPath(text)));
    }

    /** Unlike {@link String#strip}, this removes the no-break spaces in text pasted from a web page. */
    private static String trim(String text) {
        return CharMatcher.whitespace().trimFrom(text);
    }

    private static int port(String text) {
        Integer port = Ints.tryParse(trim(text));
        if (port == null || port < 0 || port > 65_535) {
            throw expected("a port from 1 to 65535, or 0 for any free one", text);
        }
        return port;
    }

    private static InetAddress address(String text) {
        String form = "an IP address or a host name that resolves, without a port";
        String host = trim(text);
        // Java would take an empty name as loopback, and a port number as an address of its own.
        if (host.isEmpty() || (host.matches("\\d+") && !WorkerAddress.isContainerId(host))) {
            throw expected(form, text);
        }
        try {
            return InetAddress.getAllByName(host)[0];
        } catch (UnknownHostException e) {
            throw expected(form, text);
        }
    }

    static Path path(String text) {
        String path = trim(text);
        if (path.isEmpty()) {
            throw expected("a path", text);
        }
        if (path.startsWith("~") || path.startsWith("$") || path.contains("${")) {
            throw expected("a plain path; ~ and variables are not expanded here", text);
        }
        if (path.indexOf('\uFFFD') >= 0) {
            throw expected("a path in this locale's encoding; set LC_ALL=C.UTF-8, and write it in UTF-8", text);
        }
        if (QUOTES.matches(path.charAt(0))) {
            throw expected("a plain path; leave out the quotation marks", text);
        }
        String withoutLastSlash = CharMatcher.is('/').trimTrailingFrom(path);
        if (!withoutLastSlash.equals(trim(withoutLastSlash))) {
            throw expected("a plain path; its last name ends in a space", text);
        }
        try {
            return Path.of(path);
        } catch (InvalidPathException e) {
            throw expected("a path that Java can use in this locale; set LC_ALL=C.UTF-8", text);
        }
    }

    static final class Directories implements IParameterConsumer {
        @Override
        public void consumeParameters(Stack<String> values, ArgSpec option, CommandSpec command) {
            List<String> texts = Splitter.on(SEPARATOR).splitToList(values.pop());
            option.setValue(texts.stream().map(DirectoryArgument::parse).toList());
        }
    }

    /** Refuses an empty text, since an unset variable in a script would otherwise switch keys off. */
    static final class KeysFile implements ITypeConverter<Path> {
        @Override
        public @Nullable Path convert(String text) {
            if (text.contains("=") && !new File(text).exists()) {
                throw new IllegalArgumentException(
                        "it takes the path of a file with lines NAME=SECRET, not such a line");
            }
            return trim(text).equals(NONE) ? null : path(text);
        }
    }

    static final class Advertised implements ITypeConverter<WorkerAddress> {
        @Override
        public @Nullable WorkerAddress convert(String text) {
            WorkerAddress address = trim(text).isEmpty() ? null : WorkerAddress.parse(trim(text), 0);
            if (address != null && address.host().matches("[0.:]+")) {
                throw expected(
                        "an address that others can connect to; it stands for all interfaces, as in --bind", text);
            }
            return address;
        }
    }

    static final class Zone implements ITypeConverter<String> {
        @Override
        public String convert(String text) {
            if (!WorkerLocation.isZone(trim(text))) {
                throw expected(WorkerLocation.ZONE_FORM, text);
            }
            return trim(text);
        }
    }

    static final class RestartWait implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            Duration time = Quantities.duration(text);
            if (time.compareTo(DrainMessages.MAX_RESTART_WAIT) > 0) {
                throw expected("a time of at most a day", text);
            }
            return time;
        }
    }

    static final class Expiration implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            Duration time = Quantities.duration(text);
            if (time.toSeconds() < 1 || time.compareTo(MAX_EXPIRATION) > 0) {
                throw expected("a time from 1 s to " + Quantities.formatDuration(MAX_EXPIRATION), text);
            }
            return time;
        }
    }

    /** Refuses a small number, which is a forgotten unit or a 0 that was meant as no limit. */
    static final class Quota implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            long bytes = trim(text).equalsIgnoreCase(NONE) ? Quotas.UNLIMITED : Quantities.bytes(text);
            if (bytes < MIN_QUOTA_BYTES) {
                throw expected("a size from 1 MB, such as 500 GB, or " + NONE, text);
            }
            return bytes;
        }
    }

    static final class DiskLimit implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            long bytes = trim(text).equalsIgnoreCase(NONE) ? Long.MAX_VALUE : Quantities.bytes(text);
            if (bytes < MIN_DISK_LIMIT_BYTES) {
                throw expected("a size from 32 MB, such as 100 GB, or " + NONE, text);
            }
            return bytes;
        }
    }

    static final class ObjectStoreUrl implements ITypeConverter<BucketUrl> {
        @Override
        public @Nullable BucketUrl convert(String text) {
            return isUnset(text) ? null : BucketUrl.parse(trim(text));
        }
    }

    static final class Region implements ITypeConverter<String> {
        @Override
        public @Nullable String convert(String text) {
            String region = trim(text).toLowerCase(Locale.ROOT);
            if (!isUnset(text) && !region.matches("[a-z0-9][a-z0-9-]{0,62}")) {
                throw expected("a region, such as us-east-1", text);
            }
            return isUnset(text) ? null : region;
        }
    }

    static final class Endpoint implements ITypeConverter<URI> {
        private static final String FORM = "a URL with only a host and a port, such as https://minio.example.com:9000";

        @Override
        public @Nullable URI convert(String text) {
            if (isUnset(text)) {
                return null;
            }
            // The text is not quoted here, since it may hold a secret.
            checkArgument(!text.contains("@"), "it takes no credentials; those come from the AWS SDK's usual sources");
            try {
                URI url =
                        new URI(CharMatcher.is('/').trimTrailingFrom(trim(text).toLowerCase(Locale.ROOT)));
                if (url.getHost() == null
                        || url.getPort() > 65_535
                        || !url.toString().matches("https?://[^/?#]+")) {
                    throw expected(FORM, text);
                }
                return url;
            } catch (URISyntaxException e) {
                throw expected(FORM, text);
            }
        }
    }

    private static boolean isUnset(String text) {
        return trim(text).isEmpty() || trim(text).equalsIgnoreCase(NONE);
    }

    /** This is a consumer and not a converter, since one value may name several workers. */
    static final class Peers implements IParameterConsumer {
        @Override
        public void consumeParameters(Stack<String> values, ArgSpec option, CommandSpec command) {
            String list = trim(values.pop().replace(SEPARATOR, ","));
            option.setValue(list.isEmpty() ? List.of() : WorkerAddress.parseList(list));
        }
    }

    /** This is a consumer, since picocli would take an empty text for false without calling a converter. */
    static final class Switch implements IParameterConsumer {
        @Override
        public void consumeParameters(Stack<String> values, ArgSpec option, CommandSpec command) {
            String text = values.pop();
            boolean isOn = switch (trim(text).toLowerCase(Locale.ROOT)) {
                case "true", "yes", "on", "1" -> true;
                case "false", "no", "off", "0" -> false;
                default -> throw expected("true or false", text);
            };
            option.setValue(isOn);
        }
    }
}
