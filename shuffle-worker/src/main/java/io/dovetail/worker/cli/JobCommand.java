package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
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
    private JobOptions jobOptions = new JobOptions();

    @Override
    JsonNode ask() throws IOException {
        String path = jobOptions.path();
        return api().call("GET", path, Map.of("run", jobOptions.run, "tenant", jobOptions.tenant), "results");
    }

    @Override
    void print(JsonNode job, PrintWriter out) {
        Table table = new Table("Job", text(job, "jid"));
        if (job.has("tenant")) {
            table.row("Tenant", text(job, "tenant"));
        }
        table.row("Run", text(job, "run"))
                .row("Name", text(job, "name"))
                .row("State", text(job, "state"))
                .row("Cluster", JobsCommand.cluster(job))
                .row("Started", Text.time(number(job, "start-time")))
                .row("Took", Text.duration(number(job, "duration")))
                .row("Shuffled", bytes(job, "bytes") + ", " + bytes(job, "compressed-bytes") + " compressed")
                .row("Stored now", bytes(job, "stored-bytes"))
                .print(out);
        printResults(job.path("results"), out);
        printLosses(job.path("losses"), out);
        printOtherRuns(job.path("other-runs"), out);
    }

    private static void printResults(JsonNode results, PrintWriter out) {
        String skew = "LARGEST SUBPARTITION";
        Table table = new Table("RESULT", "PRODUCERS", "SUBPARTITIONS", "SIZE", "COMPRESSED", "LOST", "RETRIES", skew);
        for (JsonNode result : results) {
            JsonNode sizes = result.path("subpartition-bytes");
            table.row(
                    shortId(result.path("id")),
                    number(result, "committed-producers") + "/" + number(result, "producers"),
                    number(result, "subpartitions"),
                    bytes(result, "bytes"),
                    bytes(result, "compressed-bytes"),
                    number(result, "lost-partitions"),
                    number(result, "retries"),
                    largest(sizes.valueStream().mapToLong(JsonNode::asLong).toArray()));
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
        Table table = new Table("LOST AT", "RESULT", "PARTITIONS");
        for (JsonNode loss : losses) {
            table.row(Text.time(number(loss, "timestamp")), shortId(loss.path("result")), number(loss, "partitions"));
        }
        printUnlessEmpty(losses, table, out);
    }

    private static void printOtherRuns(JsonNode runs, PrintWriter out) {
        Table table = new Table("OTHER RUN", "STATE", "STARTED", "CLUSTER");
        for (JsonNode run : runs) {
            String started = Text.time(number(run, "start-time"));
            table.row(text(run, "run"), text(run, "state"), started, JobsCommand.cluster(run));
        }
        printUnlessEmpty(runs, table, out);
    }

    private static void printUnlessEmpty(JsonNode rows, Table table, PrintWriter out) {
        if (!rows.isEmpty()) {
            out.println();
            table.print(out);
        }
    }

    private static String shortId(JsonNode id) {
        return Ascii.truncate(id.asText(), SHORT_ID_LENGTH, "");
    }
}
