package io.dovetail.conformance;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;

/** A job as the workers' API shows it. */
record JobRecord(JsonNode json) {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    static JobRecord fetch(URI uri) throws Exception {
        return new JobRecord(new ObjectMapper()
                .readTree(HTTP.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString())
                        .body()));
    }

    String state() {
        return text("/state");
    }

    String text(String pointer) {
        return json.at(pointer).asText();
    }

    long number(String pointer) {
        return json.at(pointer).asLong(-1);
    }

    /** The messages of the timeline's events of one type. */
    List<String> events(String type) {
        List<String> messages = new ArrayList<>();
        for (JsonNode event : json.path("timeline")) {
            if (event.get("type").asText().equals(type)) {
                messages.add(event.get("message").asText());
            }
        }
        return messages;
    }
}
