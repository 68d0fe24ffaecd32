package io.dovetail.worker.rest;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.worker.http.Request;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;

/** Reads a request's parameters. A bad value becomes status 400, with a message that gives the expected form. */
record Parameters(Request request) {

    String jobId() throws ApiException {
        String given = request.pathParameter("jobid");
        String jobId = given.toLowerCase(Locale.ROOT);
        if (!JobSummary.isJobId(jobId)) {
            throw bad("The job id", given, "32 hexadecimal digits");
        }
        return jobId;
    }

    OptionalLong run() throws ApiException {
        Optional<String> given = request.queryParameter("run");
        OptionalLong run = Ids.parse(given.orElse("").toLowerCase(Locale.ROOT));
        if (given.isPresent() && run.isEmpty()) {
            throw bad("The parameter run", given.get(), "16 hexadecimal digits");
        }
        return run;
    }

    Optional<String> tenant() throws ApiException {
        Optional<String> given = request.queryParameter("tenant");
        // Without keys, a record's tenant is empty.
        if (given.isPresent() && !given.get().isEmpty() && !Principal.isName(given.get())) {
            throw bad("The parameter tenant", given.get(), Principal.NAME_FORM);
        }
        return given;
    }

    long snapshotId() throws ApiException {
        return number("The snapshot id", request.pathParameter("id"), 0, Long.MAX_VALUE);
    }

    int number(String name, int byDefault, int min, int max) throws ApiException {
        Optional<String> given = request.queryParameter(name);
        return given.isEmpty() ? byDefault : (int) number("The parameter " + name, given.get(), min, max);
    }

    private static long number(String what, String given, long min, long max) throws ApiException {
        Long value = Longs.tryParse(given);
        if (value == null || value < min || value > max) {
            throw bad(what, given, "a whole number from " + min + " to " + max);
        }
        return value;
    }

    /** Returns which of the values was given, ignoring case. */
    Optional<String> choice(String name, String... values) throws ApiException {
        Optional<String> given = request.queryParameter(name);
        return given.isEmpty() ? given : Optional.of(choose(name, given.get(), List.of(values)));
    }

    private static String choose(String name, String given, List<String> values) throws ApiException {
        return values.stream()
                .filter(given::equalsIgnoreCase)
                .findAny()
                .orElseThrow(() -> bad("The parameter " + name, given, "one of " + String.join(", ", values)));
    }

    /** Reads the filters {@code state} and {@code cluster}. An empty one, as a form sends it, matches every job. */
    Predicate<JobSummary> jobFilter() throws ApiException {
        List<String> names =
                Arrays.stream(JobState.values()).map(JobState::name).toList();
        Set<JobState> states = EnumSet.noneOf(JobState.class);
        String listed = String.join(",", request.query().getOrDefault("state", List.of()));
        for (String given : Splitter.on(',').trimResults().omitEmptyStrings().split(listed)) {
            // Flink spells the state with one L, and its count in the overview with two.
            String name = given.equalsIgnoreCase("CANCELLED") ? "CANCELED" : choose("state", given, names);
            states.add(JobState.valueOf(name));
        }
        String cluster = request.queryParameter("cluster").orElse("");
        return job -> (states.isEmpty() || states.contains(job.state()))
                && (cluster.isEmpty() || matches(job.cluster().options(), cluster));
    }

    private static boolean matches(Map<String, String> options, String wanted) {
        if (options.isEmpty()) {
            return wanted.equals("standalone");
        }
        int equals = wanted.indexOf('=');
        return options.containsValue(wanted)
                || (equals > 0 && wanted.substring(equals + 1).equals(options.get(wanted.substring(0, equals))));
    }

    private static ApiException bad(String what, String given, String expected) {
        return new ApiException(400, what + " has the bad value '" + given + "'. Expected " + expected + ".");
    }
}
