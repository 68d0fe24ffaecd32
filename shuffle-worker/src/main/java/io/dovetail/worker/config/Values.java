package io.dovetail.worker.config;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Ints;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.tls.PemFile;
import io.dovetail.api.wire.DrainMessages;
import io.dovetail.worker.common.Quantities;
import io.dovetail.worker.store.Quotas;
import java.io.File;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Reads the values of settings. A refusal gives the value and the form expected; the caller adds the place. */
public final class Values {
    private static final CharMatcher QUOTES = CharMatcher.anyOf("\"'“”„‘’");
    private static final Duration MAX_EXPIRATION = Duration.ofDays(36_500);

    private static final String NONE = "none";
    private static final long MIN_QUOTA_BYTES = 1 << 20;

    private Values() {}

    public static IllegalArgumentException expected(String form, String text) {
        return new IllegalArgumentException("'" + text + "' is not " + form);
    }

    /** Unlike {@link String#strip}, this knows the no-break space that text pasted from a page has. */
    public static String trim(String text) {
        return CharMatcher.whitespace().trimFrom(text);
    }

    static boolean truth(String text) {
        return switch (trim(text).toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1" -> true;
            case "false", "no", "off", "0" -> false;
            default -> throw expected("true or false", text);
        };
    }

    static int port(String text) {
        Integer port = Ints.tryParse(trim(text));
        if (port == null || port < 0 || port > 65_535) {
            throw expected("a port from 1 to 65535, or 0 for any free one", text);
        }
        return port;
    }

    static InetAddress address(String text) {
        String form = "an IP address or a host name that resolves, without a port";
        String host = trim(text);
        // Java would take an empty name as loopback, and a port number as an address of its own.
        if (host.isEmpty() || host.matches("\\d+")) {
            throw expected(form, text);
        }
        try {
            return InetAddress.getAllByName(host)[0];
        } catch (UnknownHostException e) {
            throw expected(form, text);
        }
    }

    static List<WorkerAddress> workers(List<String> texts) {
        String list = trim(String.join(",", texts));
        return list.isEmpty() ? List.of() : WorkerAddress.parseList(list);
    }

    /** Nothing for an empty text, and port 0 where the text states none. */
    static Optional<WorkerAddress> advertised(String text) {
        if (trim(text).isEmpty()) {
            return Optional.empty();
        }
        WorkerAddress address = WorkerAddress.parse(trim(text), 0);
        if (address.host().matches("[0.:]+")) {
            throw expected("an address that others can connect to; it stands for all interfaces, as in --bind", text);
        }
        return Optional.of(address);
    }

    static Optional<Path> pemFile(String text) {
        return trim(text).equals("none") ? Optional.empty() : Optional.of(path(PemFile.checkIsPath(text)));
    }

    static String zone(String text) {
        if (!WorkerLocation.isZone(trim(text))) {
            throw expected(WorkerLocation.ZONE_FORM, text);
        }
        return trim(text);
    }

    static Duration restartWait(String text) {
        Duration time = Quantities.duration(text);
        if (time.compareTo(DrainMessages.MAX_RESTART_WAIT) > 0) {
            throw expected("a time of at most a day", text);
        }
        return time;
    }

    static Duration expiration(String text) {
        Duration time = Quantities.duration(text);
        if (time.toSeconds() < 1 || time.compareTo(MAX_EXPIRATION) > 0) {
            throw expected("a time from 1 s to " + Quantities.formatDuration(MAX_EXPIRATION), text);
        }
        return time;
    }

    /** A small number is a forgotten unit, or a 0 that was meant as no limit. */
    static long quota(String text) {
        if (trim(text).equalsIgnoreCase(NONE)) {
            return Quotas.UNLIMITED;
        }
        long bytes = Quantities.bytes(text);
        if (bytes < MIN_QUOTA_BYTES) {
            throw expected("a size from 1 MB, such as 500 GB, or " + NONE, text);
        }
        return bytes;
    }

    static String formatQuota(long bytes) {
        return bytes == Quotas.UNLIMITED ? NONE : Quantities.formatBytes(bytes);
    }

    /** An empty text is refused, since an unset variable in a script would otherwise switch keys off. */
    static Optional<Path> keysFile(String text) {
        if (text.contains("=") && !new File(text).exists()) {
            throw new IllegalArgumentException("it takes the path of a file with lines NAME=SECRET, not such a line");
        }
        return trim(text).equals(NONE) ? Optional.empty() : Optional.of(path(text));
    }

    /** Any text is a legal folder name, so a slip that is not caught here fills the wrong disk without a word. */
    static Path folder(String text) {
        if (text.contains(",/") || text.contains(", /") || text.contains(" - /")) {
            throw expected("one folder; repeat --dir, or write a list such as [/a, /b] in the file", text);
        }
        return path(text);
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
}
