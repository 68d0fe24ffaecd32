package io.dovetail.worker.rest;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The filters of the job list. An empty one, as a form sends it, matches every job. */
record JobFilter(Set<JobState> states, String cluster, String tenant, String namePart, String idPrefix) {
    private static final String STANDALONE = "standalone";

    static JobFilter of(Parameters parameters) throws ApiException {
        String tenant = filter(parameters, "tenant");
        if (!tenant.isEmpty() && !Principal.isName(tenant)) {
            throw Parameters.bad("The parameter tenant", tenant, Principal.NAME_FORM);
        }
        String id = filter(parameters, "jid");
        if (!id.matches("\\p{XDigit}{0,32}")) {
            throw Parameters.bad("The parameter jid", id, "up to 32 hexadecimal digits");
        }
        String name = filter(parameters, "name");
        return new JobFilter(states(parameters), filter(parameters, "cluster"), tenant, fold(name), fold(id));
    }

    private static String filter(Parameters parameters, String name) throws ApiException {
        return CharMatcher.whitespace().trimFrom(parameters.text(name).orElse(""));
    }

    private static String fold(String text) {
        return text.toLowerCase(Locale.ROOT);
    }

    private static Set<JobState> states(Parameters parameters) throws ApiException {
        List<String> names =
                Arrays.stream(JobState.values()).map(JobState::name).toList();
        Set<JobState> states = EnumSet.noneOf(JobState.class);
        String listed = String.join(",", parameters.all("state"));
        for (String given : Splitter.on(',').trimResults().omitEmptyStrings().split(listed)) {
            // Flink spells the state with one L, and its count in the overview with two.
            String name = given.equalsIgnoreCase("CANCELLED") ? "CANCELED" : Parameters.choose("state", given, names);
            states.add(JobState.valueOf(name));
        }
        return states;
    }

    boolean matches(JobSummary job) {
        return (states.isEmpty() || states.contains(job.state()))
                && (cluster.isEmpty() || matchesCluster(job.cluster().options()))
                && (tenant.isEmpty() || tenant.equals(job.tenant()))
                && job.jobId().startsWith(idPrefix)
                && (namePart.isEmpty() || fold(job.name()).contains(namePart));
    }

    private boolean matchesCluster(Map<String, String> options) {
        int equals = cluster.indexOf('=');
        return options.containsValue(cluster)
                || cluster.equals(shownName(options))
                || (equals > 0 && cluster.substring(equals + 1).equals(options.get(cluster.substring(0, equals))));
    }

    /** Returns the name that the page and the commands show, such as {@code namespace/cluster-id}. */
    private static String shownName(Map<String, String> options) {
        return options.isEmpty()
                ? STANDALONE
                : String.join("/", new TreeMap<>(options).descendingMap().values());
    }
}
