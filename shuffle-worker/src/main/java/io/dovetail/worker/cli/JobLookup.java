package io.dovetail.worker.cli;

import static io.dovetail.worker.cli.ClientCommand.number;
import static io.dovetail.worker.cli.ClientCommand.text;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import io.dovetail.api.Engine;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Finds the one job that the start of an id, a name or a Spark application's id stands for. An empty {@code tenant} or {@code run} is any. */
record JobLookup(ApiClient api, String tenant, String run, PrintWriter err) {
    private static final int PAGE = 1000;
    private static final int MAX_LISTED = 20;

    /** Returns the summary of the job's latest matching run. Part of a name counts only if nothing matches better. */
    JsonNode find(String typed) throws CommandException {
        List<JsonNode> named = list("name", typed);
        List<JsonNode> matches = new ArrayList<>(named.stream()
                .filter(job -> text(job, "name").equalsIgnoreCase(typed))
                .toList());
        if (typed.matches("\\p{XDigit}{1,32}")) {
            matches.addAll(list("jid", typed));
        }
        if (matches.isEmpty()) {
            matches.addAll(list("cluster", typed));
        }
        Map<String, JsonNode> latestOfEach = new LinkedHashMap<>();
        (matches.isEmpty() ? named : matches)
                .stream()
                        .sorted(Comparator.<JsonNode>comparingLong(job -> number(job, "start-time"))
                                .reversed())
                        .forEach(job -> latestOfEach.putIfAbsent(text(job, "tenant") + ":" + text(job, "jid"), job));
        if (latestOfEach.size() == 1) {
            return latestOfEach.values().iterator().next();
        }
        if (latestOfEach.isEmpty()) {
            throw new CommandException(
                    Exit.NOT_FOUND,
                    "No job has an id that starts with '" + typed
                            + "', or a name that contains it; 'dovetail jobs' lists them.");
        }
        JobsCommand.table(Iterables.limit(latestOfEach.values(), MAX_LISTED)).print(err);
        String listed = latestOfEach.size() > MAX_LISTED ? "The latest " + MAX_LISTED + " are above" : "They are above";
        throw CommandException.usage("'" + typed + "' matches " + latestOfEach.size() + " jobs. " + listed
                + "; give the start of one's id, or --tenant.");
    }

    private List<JsonNode> list(String filter, String typed) throws CommandException {
        List<JsonNode> jobs = new ArrayList<>();
        long total = 1;
        for (long offset = 0; offset < total; offset += PAGE) {
            Map<String, String> parameters =
                    Map.of(filter, typed, "tenant", tenant, "limit", "" + PAGE, "offset", "" + offset);
            JsonNode page = api.call("GET", "/jobs/overview", parameters, "total");
            total = number(page, "total");
            page.path("jobs")
                    .valueStream()
                    .filter(job -> matches(job, filter, typed))
                    .forEach(jobs::add);
        }
        return jobs;
    }

    /** Checks the filters again, since a worker of an earlier release ignores them. */
    private boolean matches(JsonNode job, String filter, String typed) {
        String value = text(job, filter).toLowerCase(Locale.ROOT);
        String wanted = typed.toLowerCase(Locale.ROOT);
        boolean isMatch = switch (filter) {
            case "jid" -> value.startsWith(wanted);
            case "cluster" -> typed.equals(text(job.path("cluster"), Engine.SPARK_APPLICATION_ID));
            default -> value.contains(wanted);
        };
        return isMatch
                && (tenant.isEmpty() || tenant.equals(text(job, "tenant")))
                && (run.isEmpty() || run.equalsIgnoreCase(text(job, "run")));
    }
}
