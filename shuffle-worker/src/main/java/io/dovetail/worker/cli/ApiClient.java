package io.dovetail.worker.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.base.Throwables;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.api.tls.TlsMismatchException;
import io.dovetail.worker.config.WorkerConfig;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import javax.net.ssl.SSLHandshakeException;

/** Calls one worker's HTTP API, and turns each kind of failure into an exit status and a message. */
final class ApiClient {
    private static final Duration TIME_LIMIT = Duration.ofSeconds(20);
    private static final ObjectMapper JSON = new ObjectMapper();

    private final String base;
    private final Optional<String> token;
    private final ClientTls tls;
    private final HttpClient http;

    /** Takes a URL, or a host with or without a port. */
    ApiClient(String address, Optional<String> token, ClientTls tls) throws CommandException {
        this.base = baseOf(address, tls.isOn() ? "https" : "http");
        this.token = token;
        this.tls = tls;
        if (tls.isOn() && !base.matches("(?i)https:.*")) {
            throw CommandException.usage(
                    "A CA is given, but " + base + " would send in plain text; use https://, or --tls.ca none.");
        }
        HttpClient.Builder builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
        this.http = (tls.isOn() ? builder.sslContext(tls.context()) : builder).build();
    }

    static String baseOf(String address, String usualScheme) throws CommandException {
        boolean hasScheme = address.contains("://");
        try {
            URI url =
                    new URI(hasScheme ? address.strip() : usualScheme + "://" + address.strip()).parseServerAuthority();
            String scheme = url.getScheme();
            if (url.getHost() == null || url.getPort() > 65_535 || !scheme.matches("(?i)https?")) {
                throw new URISyntaxException(address, "not HTTP");
            }
            int port = url.getPort() < 0 && !hasScheme ? WorkerConfig.DEFAULT_HTTP_PORT : url.getPort();
            return scheme + "://" + url.getHost() + (port < 0 ? "" : ":" + port)
                    + url.getRawPath().replaceFirst("/+$", "");
        } catch (URISyntaxException e) {
            throw CommandException.usage(
                    "'" + address + "' is not one worker's HTTP address, such as http://host:7471.");
        }
    }

    String host() {
        return URI.create(base).getHost();
    }

    /** Returns the array of {@code GET /workers}. */
    JsonNode workers() throws CommandException {
        return call("GET", "/workers", Map.of(), "workers").get("workers");
    }

    /** Requires a field that every worker's reply has, so that another server's reply is not shown as empty. */
    JsonNode call(String method, String path, Map<String, String> parameters, String field) throws CommandException {
        JsonNode reply = call(method, path, parameters);
        if (!reply.has(field)) {
            throw unreachable("its reply has no '" + field + "', so it is not a worker");
        }
        return reply;
    }

    /** Parameters whose value is empty are left out. */
    JsonNode call(String method, String path, Map<String, String> parameters) throws CommandException {
        String query = parameters.entrySet().stream()
                .filter(parameter -> !parameter.getValue().isEmpty())
                .map(parameter -> parameter.getKey() + "=" + URLEncoder.encode(parameter.getValue(), UTF_8))
                .collect(Collectors.joining("&"));
        URI uri = URI.create(base + path + (query.isEmpty() ? "" : "?" + query));
        HttpRequest.Builder request = HttpRequest.newBuilder(uri)
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(TIME_LIMIT);
        token.ifPresent(value -> request.header("authorization", "Bearer " + value));
        HttpResponse<byte[]> response = send(request.build());
        JsonNode body = parse(response.body());
        if (response.statusCode() / 100 == 2 && body.isObject()) {
            return body;
        }
        JsonNode error = body.path("errors").path(0);
        if (!error.isTextual()) {
            throw unreachable("it answered " + path + " with status " + response.statusCode() + ", not as a worker");
        }
        if (response.statusCode() == 401) {
            String lack = token.isPresent() ? " has no key that fits yours. " : " has keys. ";
            throw new CommandException(Exit.REFUSED, "The worker at " + base + lack + KeyOptions.ADVICE);
        }
        throw new CommandException(exitFor(response.statusCode()), error.asText());
    }

    private HttpResponse<byte[]> send(HttpRequest request) throws CommandException {
        try {
            return http.send(request, HttpResponse.BodyHandlers.ofByteArray());
        } catch (HttpTimeoutException e) {
            throw unreachable("no answer within " + TIME_LIMIT.toSeconds() + " s");
        } catch (ConnectException e) {
            boolean unresolved = Throwables.getRootCause(e) instanceof UnresolvedAddressException;
            throw unreachable(unresolved ? "the name does not resolve" : "nothing takes connections there");
        } catch (IOException e) {
            if (tls.explain(e) instanceof TlsMismatchException mismatch) {
                throw cannotAsk(mismatch.getMessage() + ".");
            }
            if (e instanceof SSLHandshakeException && !tls.isOn()) {
                String cause = Throwables.getRootCause(e).getMessage();
                throw cannotAsk("TLS failed (" + cause + "). Give the worker's CA in --tls.ca.");
            }
            throw unreachable("it gave no valid HTTP answer; it may be the data port");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw unreachable("interrupted");
        }
    }

    private static JsonNode parse(byte[] body) {
        try {
            return JSON.readTree(body);
        } catch (IOException notJson) {
            return MissingNode.getInstance();
        }
    }

    private static Exit exitFor(int status) {
        return switch (status) {
            case 400 -> Exit.USAGE;
            case 403, 409 -> Exit.REFUSED;
            case 404 -> Exit.NOT_FOUND;
            case 503 -> Exit.UNREACHABLE;
            default -> Exit.PROBLEM;
        };
    }

    private CommandException unreachable(String cause) {
        return cannotAsk(cause + ". Give any worker's HTTP port in --url or " + ClientCommand.URL_VARIABLE + ".");
    }

    private CommandException cannotAsk(String problem) {
        return new CommandException(Exit.UNREACHABLE, "Cannot ask " + base + ": " + problem);
    }
}
