package io.dovetail.worker.http;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.netty.handler.codec.http.HttpHeaders;
import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.Optional;

/** Refuses requests that another site's page makes through its visitor's browser. Safe for all threads. */
final class CrossOriginGuard {
    private final boolean hasKeys;
    private final boolean isOnLoopback;
    private final String boundName;

    CrossOriginGuard(boolean hasKeys, InetSocketAddress bound) {
        this.hasKeys = hasKeys;
        this.isOnLoopback = bound.getAddress().isLoopbackAddress();
        this.boundName = bound.getHostString();
    }

    Optional<Response> check(boolean onlyReads, HttpHeaders headers) {
        if (!onlyReads && isFromAnotherSite(headers)) {
            return Optional.of(Response.error(403, "A page of another site may not change anything here."));
        }
        // By DNS rebinding, a site can share this worker's origin. That gives it no token or cookie.
        boolean isBrowsersChange = !onlyReads && (headers.contains("origin") || headers.contains("sec-fetch-site"));
        if (!hasKeys && (isOnLoopback || isBrowsersChange) && !isOwnHost(headers.get("host", boundName))) {
            String problem = "Without keys, this request must name the worker by its IP address or as localhost,"
                    + " since any other name may be another site's. Use that, or give the worker --keys.";
            return Optional.of(Response.error(403, problem));
        }
        return Optional.empty();
    }

    /** A browser sends these headers with each request that may change state. Other clients send neither. */
    private static boolean isFromAnotherSite(HttpHeaders headers) {
        String host = headers.get("host", "");
        return headers.getAll("sec-fetch-site").stream().anyMatch(site -> !site.matches("same-origin|none"))
                || headers.getAll("origin").stream()
                        .anyMatch(origin -> !origin.equalsIgnoreCase("http://" + host)
                                && !origin.equalsIgnoreCase("https://" + host));
    }

    private boolean isOwnHost(String header) {
        try {
            String host = HostAndPort.fromString(header).getHost().toLowerCase(Locale.ROOT);
            return InetAddresses.isInetAddress(host) || host.equals("localhost") || host.equalsIgnoreCase(boundName);
        } catch (IllegalArgumentException malformed) {
            return false;
        }
    }
}
