package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.api.Durations;
import io.dovetail.api.Sizes;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "job",
        description = "Shows a job's results and their skew, its settings, and what delayed or failed it.")
final class JobCommand extends ClientCommand {
    /** As on the web page, subpartitions count as empty below this part of the largest, and together of the result. */
    private static final double NEARLY_EMPTY = 0.01;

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
                .row("Took", Durations.format(number(job, "duration")))
                .row("Shuffled", bytes(job, "bytes") + ", " + bytes(job, "compressed-bytes") + " compressed")
                .row("Stored now", bytes(job, "stored-bytes") + " on disks");
        if (job.has("worker-wait-time")) {
            table.row("Waited", Durations.format(number(job, "worker-wait-time")) + " for workers");
        }
        String heading = "Settings";
        for (Map.Entry<String, JsonNode> setting : job.path("settings").properties()) {
            table.row(heading, setting.getKey() + ": " + setting.getValue().asText());
            heading = "";
        }
        table.print(out);
        printResults(job.path("results"), out);
        printOperators(job.path("results"), out);
        printTimeline(job, out);
        printOtherRuns(job.path("other-runs"), out);
    }

    private static void printResults(JsonNode results, PrintWriter out) {
        String skew = "LARGEST SUBPARTITION";
        Table table = new Table(
                "RESULT", "PRODUCERS", "SUBPARTITIONS", "SIZE", "COMPRESSED", "PEAK STORED", "LOST", "RETRIES", skew);
        for (JsonNode result : results) {
            JsonNode sizes = result.path("subpartition-bytes");
            table.row(
                    labelOf(result),
                    producers(result),
                    number(result, "subpartitions"),
                    bytes(result, "bytes"),
                    bytes(result, "compressed-bytes"),
                    number(result, "peak-stored-bytes") == 0 ? "-" : bytes(result, "peak-stored-bytes"),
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
        String largest = "#" + top + ": " + Sizes.format(sizes[top]);
        if (sizes.length == 1) {
            return largest;
        }
        long[] filled = withoutEmpty(sizes, sizes[top], total);
        if (filled.length == 1) {
            return largest + ", and the others are empty or nearly so";
        }
        double others = (LongStream.of(filled).asDoubleStream().sum() - sizes[top]) / (filled.length - 1);
        String empty =
                filled.length == sizes.length ? "" : " (without " + (sizes.length - filled.length) + " that are empty)";
        return largest + String.format(Locale.ROOT, ", %.1f times the others' average", sizes[top] / others) + empty;
    }

    private static long[] withoutEmpty(long[] sizes, long largest, double total) {
        long[] filled = LongStream.of(sizes)
                .filter(size -> size >= NEARLY_EMPTY * largest)
                .toArray();
        boolean isRestSmall = total - LongStream.of(filled).asDoubleStream().sum() < NEARLY_EMPTY * total;
        return isRestSmall
                ? filled
                : LongStream.of(sizes).filter(size -> size > 0).toArray();
    }

    private static String producers(JsonNode result) {
        long local = number(result, "local-partitions");
        String committed = number(result, "committed-producers") + "/" + number(result, "producers");
        return local == 0 ? committed : committed + ", " + local + " local";
    }

    /** A worker of an earlier release sends no label. */
    private static String labelOf(JsonNode result) {
        return result.path("label").asText(text(result, "id"));
    }

    private static void printOperators(JsonNode results, PrintWriter out) {
        Table table = new Table("RESULT", "OPERATORS");
        boolean hasNames = false;
        for (JsonNode result : results) {
            if (!text(result, "producer-name").isEmpty()) {
                hasNames = true;
                table.row(labelOf(result), "written by " + text(result, "producer-name"));
                result.path("consumer-names").forEach(name -> table.row("", "read by " + name.asText()));
            }
        }
        if (hasNames) {
            out.println();
            table.print(out);
        }
    }

    private static void printTimeline(JsonNode job, PrintWriter out) {
        Table table = new Table("TIME", "EVENT", "WHAT HAPPENED");
        for (JsonNode event : job.path("timeline")) {
            table.row(Text.time(number(event, "timestamp")), text(event, "type"), text(event, "message"));
        }
        if (number(job, "timeline-omitted") > 0) {
            table.row(
                    "",
                    "",
                    number(job, "timeline-omitted")
                            + " more events did not fit. The log of the JobManager or driver has them.");
        }
        printUnlessEmpty(job.path("timeline"), table, out);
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
}
