package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "job", description = "Shows a job's results, their skew, and what was lost.")
final class JobCommand extends ClientCommand {
    private static final int SHORT_ID_LENGTH = 8;

    @Mixin
    private JobOptions choice = new JobOptions();

    JobCommand(Map<String, String> environment) {
        super(environment);
    }

    @Override
    JsonNode ask() throws IOException {
        String path = choice.path();
        ApiClient api = api();
        JsonNode job = api.call("GET", path, Map.of("run", choice.run(), "tenant", choice.tenant()));
        api.require(job, "results");
        return job;
    }

    @Override
    void print(JsonNode job, PrintWriter out) {
        Table table = new Table().row("Job", job.path("jid").asText());
        if (job.has("tenant")) {
            table.row("Tenant", job.path("tenant").asText());
        }
        table.row("Run", job.path("run").asText())
                .row("Name", job.path("name").asText())
                .row("State", job.path("state").asText())
                .row("Cluster", JobsCommand.cluster(job))
                .row("Started", Text.time(job.path("start-time").asLong()))
                .row("Took", Text.duration(job.path("duration").asLong()))
                .row("Shuffled", bytes(job, "bytes") + ", " + bytes(job, "compressed-bytes") + " compressed")
                .row("Stored now", bytes(job, "stored-bytes"))
                .print(out);
        printResults(job.path("results"), out);
        printLosses(job.path("losses"), out);
        printOtherRuns(job.path("other-runs"), out);
    }

    private static void printResults(JsonNode results, PrintWriter out) {
        Table table = new Table()
                .row(
                        "RESULT",
                        "PRODUCERS",
                        "SUBPARTITIONS",
                        "SIZE",
                        "COMPRESSED",
                        "LOST",
                        "RETRIES",
                        "LARGEST SUBPARTITION");
        for (JsonNode result : results) {
            long[] sizes = result.path("subpartition-bytes")
                    .valueStream()
                    .mapToLong(JsonNode::asLong)
                    .toArray();
            table.row(
                    shortId(result.path("id")),
                    result.path("committed-producers").asLong() + "/"
                            + result.path("producers").asLong(),
                    result.path("subpartitions").asLong(),
                    bytes(result, "bytes"),
                    bytes(result, "compressed-bytes"),
                    result.path("lost-partitions").asLong(),
                    result.path("retries").asLong(),
                    largest(sizes));
        }
        printUnlessEmpty(results, table, out);
    }

    static String largest(long[] sizes) {
        int top = 0;
        double total = 0;
        for (int i = 0; i < sizes.length; i++) {
            top = sizes[i] > sizes[top] ? i : top;
            total += (double) sizes[i];
        }
        if (total == 0) {
            return "-";
        }
        String largest = "#" + top + ": " + Text.bytes(sizes[top]);
        if (sizes.length == 1) {
            return largest;
        }
        double others = (total - sizes[top]) / (sizes.length - 1);
        return others == 0
                ? largest + ", and the others are empty"
                : largest + String.format(Locale.ROOT, ", %.1f times the others' average", sizes[top] / others);
    }

    private static void printLosses(JsonNode losses, PrintWriter out) {
        Table table = new Table().row("LOST AT", "RESULT", "PARTITIONS");
        losses.forEach(loss -> table.row(
                Text.time(loss.path("timestamp").asLong()),
                shortId(loss.path("result")),
                loss.path("partitions").asLong()));
        printUnlessEmpty(losses, table, out);
    }

    private static void printOtherRuns(JsonNode runs, PrintWriter out) {
        Table table = new Table().row("OTHER RUN", "STATE", "STARTED", "CLUSTER");
        runs.forEach(run -> table.row(
                run.path("run").asText(),
                run.path("state").asText(),
                Text.time(run.path("start-time").asLong()),
                JobsCommand.cluster(run)));
        printUnlessEmpty(runs, table, out);
    }

    private static void printUnlessEmpty(JsonNode rows, Table table, PrintWriter out) {
        if (!rows.isEmpty()) {
            out.println();
            table.print(out);
        }
    }

    private static String shortId(JsonNode id) {
        return id.asText().substring(0, Math.min(SHORT_ID_LENGTH, id.asText().length()));
    }
}
