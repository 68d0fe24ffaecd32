package io.dovetail.demo;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.dovetail.api.Sizes;
import io.dovetail.it.poll.Poll;
import io.dovetail.testing.WorkerProcess;
import java.io.UncheckedIOException;
import java.time.Duration;

/** Takes sizes from the routes that the web page uses, and writes them in the page's units. */
record Figures(WorkerProcess worker) {
    private static final ObjectMapper JSON = new ObjectMapper();

    String stored() {
        return bytes(get("/overview"), "stored-bytes");
    }

    /** Waits for the job's last record, which reaches the workers a moment after the job's end. */
    String shuffled(String jobId) {
        String path = "/jobs/" + jobId;
        Poll.until(() -> get(path).path("end-time").asLong() > 0, Duration.ofMinutes(1), () -> "the end of " + path);
        JsonNode job = get(path);
        return bytes(job, "bytes") + ", " + bytes(job, "compressed-bytes") + " compressed";
    }

    private JsonNode get(String path) {
        try {
            return JSON.readTree(worker.http("GET", path));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String bytes(JsonNode json, String field) {
        return Sizes.format(json.required(field).asLong());
    }
}
