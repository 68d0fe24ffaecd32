package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import io.dovetail.api.Durations;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "jobs", description = "Lists running and ended jobs, the running ones first.")
final class JobsCommand extends ClientCommand {
    @Option(
            names = "--state",
            paramLabel = "STATES",
            description = "Only these, separated by commas: running, finished, failed, canceled, ended, expired.")
    private String state = "";

    @Option(
            names = "--cluster",
            paramLabel = "ID",
            description = "Only of this cluster as the list shows it, or of this cluster id or namespace.")
    private String cluster = "";

    @Option(names = "--tenant", paramLabel = "NAME", description = "Only of this tenant.")
    private String tenant = "";

    @Option(
            names = "--name",
            paramLabel = "TEXT",
            description = "Only those whose name contains this, in any letter case.")
    private String name = "";

    @Option(
            names = "--sort",
            paramLabel = "ORDER",
            description =
                    "start-time, or with the largest first, bytes (shuffled) or stored-bytes. Default: start-time.")
    private String sort = "";

    @Option(names = "--limit", paramLabel = "N", description = "At most this many, up to 1000. Default: 100.")
    private int limit = 100;

    @Option(names = "--offset", paramLabel = "N", description = "Skip this many first.")
    private int offset;

    @Override
    JsonNode ask() throws IOException {
        ApiClient api = api();
        requireSupport(api);
        Map<String, String> parameters = Map.of(
                "state",
                state,
                "cluster",
                cluster,
                "tenant",
                tenant,
                "name",
                name,
                "sort",
                sort,
                "limit",
                "" + limit,
                "offset",
                "" + offset);
        return api.call("GET", "/jobs/overview", parameters, "total");
    }

    /** A worker of release 0.1.0 ignores the parameters that it does not know. Its overview has no {@code caller}. */
    private void requireSupport(ApiClient api) throws CommandException {
        List<String> options = new ArrayList<>();
        if (!tenant.isEmpty()) {
            options.add("--tenant");
        }
        if (!name.isEmpty()) {
            options.add("--name");
        }
        if (!sort.isEmpty()) {
            options.add("--sort");
        }
        if (cluster.contains("/")) {
            options.add("--cluster NAMESPACE/ID");
        }
        if (!options.isEmpty()
                && !api.call("GET", "/overview", Map.of(), "capacity-bytes").has("caller")) {
            throw CommandException.usage("The worker at " + api.host() + " runs release 0.1.0, which does not support "
                    + String.join(", ", options) + ". Leave that out, or give an upgraded worker in --url.");
        }
    }

    @Override
    void print(JsonNode page, PrintWriter out) {
        JsonNode jobs = page.path("jobs");
        long total = number(page, "total");
        if (jobs.isEmpty()) {
            out.println(total == 0 ? "No jobs." : "No jobs past the first " + total + ".");
        } else {
            table(jobs).print(out);
        }
        long shown = (long) offset + jobs.size();
        if (shown < total) {
            out.println((total - shown) + " more; see them with --offset " + shown + ".");
        }
        if (number(page, "workers-unreachable") > 0) {
            out.println("Some workers did not answer, so jobs may be missing; see 'dovetail status'.");
        }
    }

    static Table table(Iterable<JsonNode> jobs) {
        boolean hasTenants = Iterables.any(jobs, job -> job.has("tenant"));
        String origin = hasTenants ? "TENANT:CLUSTER" : "CLUSTER";
        Table table = new Table("JOB", "STATE", "STARTED", "TOOK", "WAITED", "SHUFFLED", "STORED", origin, "NAME");
        for (JsonNode job : jobs) {
            long waited = number(job, "worker-wait-time");
            table.row(
                    text(job, "jid"),
                    text(job, "state"),
                    Text.time(number(job, "start-time")),
                    Durations.format(number(job, "duration")),
                    waited == 0 ? "-" : Durations.format(waited),
                    bytes(job, "bytes"),
                    bytes(job, "stored-bytes"),
                    (hasTenants ? text(job, "tenant") + ":" : "") + cluster(job),
                    text(job, "name"));
        }
        return table;
    }

    static String cluster(JsonNode job) {
        JsonNode options = job.path("cluster");
        return options.isEmpty()
                ? "standalone"
                : options.propertyStream()
                        .sorted(Map.Entry.<String, JsonNode>comparingByKey().reversed())
                        .map(option -> option.getValue().asText())
                        .collect(Collectors.joining("/"));
    }
}
