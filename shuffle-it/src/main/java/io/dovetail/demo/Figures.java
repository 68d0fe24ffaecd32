package io.dovetail.demo;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.dovetail.api.Sizes;
import io.dovetail.it.poll.Poll;
import io.dovetail.testing.WorkerProcess;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** Takes sizes from the routes that the web page uses, and writes them in the page's units. */
public record Figures(WorkerProcess worker) {
    private static final ObjectMapper JSON = new ObjectMapper();

    public String page() {
        return "http://127.0.0.1:" + worker.httpPort() + "/";
    }

    /** Never returns. */
    public void stayUp(Path home) {
        System.out.println();
        System.out.println("The page stays up:    " + page() + "  (open the job to see its skew)");
        System.out.println("In another terminal:  " + home.resolve("bin/dovetail") + " jobs --url " + page());
        System.out.println("Press Ctrl-C to stop everything.");
        new Semaphore(0).acquireUninterruptibly();
    }

    public String latestJobId() {
        Poll.until(
                () -> !get("/jobs/overview").required("jobs").isEmpty(), Duration.ofMinutes(1), () -> "a job's record");
        return get("/jobs/overview")
                .required("jobs")
                .required(0)
                .required("jid")
                .asText();
    }

    String stored() {
        return bytes(get("/overview"), "stored-bytes");
    }

    /** Waits for the job's last record, which reaches the workers a moment after the job's end. */
    public String shuffled(String jobId) {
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
