package io.dovetail.worker.rest;

import com.google.common.primitives.Longs;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.JobSummary;
import io.dovetail.worker.http.Request;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** Reads a request's parameters. A bad value becomes status 400, with a message that gives the expected form. */
record Parameters(Request request) {

    /** Refuses a parameter that is given twice with different values, since one of them would be ignored. */
    Optional<String> text(String name) throws ApiException {
        if (Set.copyOf(all(name)).size() > 1) {
            throw new ApiException(400, "The parameter " + name + " is given more than once. Expected one value.");
        }
        return request.queryParameter(name);
    }

    List<String> all(String name) {
        return request.query().getOrDefault(name, List.of());
    }

    String jobId() throws ApiException {
        String given = request.pathParameter("jobid");
        String jobId = given.toLowerCase(Locale.ROOT);
        if (!JobSummary.isJobId(jobId)) {
            throw bad("The job id", given, "32 hexadecimal digits");
        }
        return jobId;
    }

    OptionalLong run() throws ApiException {
        Optional<String> given = text("run");
        OptionalLong run = Ids.parse(given.orElse("").toLowerCase(Locale.ROOT));
        if (given.isPresent() && run.isEmpty()) {
            throw bad("The parameter run", given.get(), "16 hexadecimal digits");
        }
        return run;
    }

    Optional<String> tenant() throws ApiException {
        Optional<String> given = text("tenant");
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
        Optional<String> given = text(name);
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
        Optional<String> given = text(name);
        return given.isEmpty() ? given : Optional.of(choose(name, given.get(), List.of(values)));
    }

    static String choose(String name, String given, List<String> values) throws ApiException {
        return values.stream()
                .filter(given::equalsIgnoreCase)
                .findAny()
                .orElseThrow(() -> bad("The parameter " + name, given, "one of " + String.join(", ", values)));
    }

    static ApiException bad(String what, String given, String expected) {
        return new ApiException(400, what + " has the bad value '" + given + "'. Expected " + expected + ".");
    }
}
