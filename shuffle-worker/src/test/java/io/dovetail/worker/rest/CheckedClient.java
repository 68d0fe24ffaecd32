package io.dovetail.worker.rest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import io.dovetail.worker.Worker;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Locale;
import java.util.stream.Stream;

/** Calls the API, and validates each reply against the OpenAPI file. */
public final class CheckedClient {
    static final JsonNode DOCUMENT = readDocument();

    private static final String LOCATION = "classpath:io/dovetail/worker/rest/openapi.yaml";
    private static final SchemaRegistry SCHEMAS = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12);
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private CheckedClient() {}

    private static JsonNode readDocument() {
        try (InputStream in = RestRoutes.class.getResourceAsStream("openapi.yaml")) {
            return new YAMLMapper().readTree(in);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static HttpResponse<String> send(Worker worker, String method, String target, String... headers)
            throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + worker.httpPort() + target))
                .method(method, HttpRequest.BodyPublishers.noBody());
        return HTTP.send(
                (headers.length == 0 ? request : request.headers(headers)).build(),
                HttpResponse.BodyHandlers.ofString());
    }

    public static JsonNode get(Worker worker, String target) throws Exception {
        return call(worker, "GET", target, 200);
    }

    public static JsonNode call(Worker worker, String method, String target, int status, String... headers)
            throws Exception {
        HttpResponse<String> response = send(worker, method, target, headers);
        assertThat(response.statusCode()).as("%s: %s", target, response.body()).isEqualTo(status);
        return check(method, target, status, new ObjectMapper().readTree(response.body()));
    }

    static JsonNode check(String method, String target, int status, JsonNode body) {
        JsonNode described = resolve(pathOf(target)
                .path(method.toLowerCase(Locale.ROOT))
                .path("responses")
                .path("" + status));
        JsonNode schema = described.path("content").path("application/json").path("schema");
        assertThat(schema.has("$ref"))
                .as("%s has a schema for %s", target, status)
                .isTrue();
        assertThat(SCHEMAS.getSchema(
                                SchemaLocation.of(LOCATION + schema.get("$ref").asText()))
                        .validate(body))
                .as(target)
                .isEmpty();
        assertAllFieldsAreDescribed(body, schema);
        return body;
    }

    private static JsonNode pathOf(String target) {
        String path = URI.create(target).getPath();
        return DOCUMENT.get("paths")
                .propertyStream()
                .filter(entry -> path.matches(entry.getKey().replaceAll("\\{\\w+}", "[^/]+")))
                .findFirst()
                .orElseThrow()
                .getValue();
    }

    static JsonNode resolve(JsonNode node) {
        return node.has("$ref") ? DOCUMENT.at(node.get("$ref").asText().substring(1)) : node;
    }

    /** The schemas allow unknown fields, for the sake of older clients, so the validator would miss these. */
    private static void assertAllFieldsAreDescribed(JsonNode value, JsonNode reference) {
        JsonNode schema = resolve(reference);
        if (value.isArray()) {
            value.forEach(item -> assertAllFieldsAreDescribed(item, schema.get("items")));
        }
        value.properties()
                .forEach(field -> assertAllFieldsAreDescribed(
                        field.getValue(),
                        Stream.concat(
                                        Stream.of(schema),
                                        schema.path("allOf").valueStream().map(CheckedClient::resolve))
                                .flatMap(part -> Stream.of(
                                        part.path("properties").path(field.getKey()),
                                        part.path("additionalProperties")))
                                .filter(JsonNode::isObject)
                                .findFirst()
                                .orElseThrow(() -> new AssertionError(field.getKey() + " is not described"))));
    }
}
