package io.dovetail.worker.rest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.dovetail.api.Engine;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.net.FanOut;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.api.wire.ClusterMessages.ReleaseResponse;
import io.dovetail.worker.cluster.ClusterQueryService.ClusterQuery;
import io.dovetail.worker.cluster.ClusterView;
import io.dovetail.worker.cluster.WorkerView;
import io.dovetail.worker.rest.RestRoutes.SelectedRun;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks all workers to delete the data of one run. It blocks the calling HTTP handler thread. */
record JobRelease(SelectedRun selected) {
    private static final Logger LOG = LoggerFactory.getLogger(JobRelease.class);

    ObjectNode run(Parameters parameters, boolean force) throws ApiException {
        JobSummary job = selected.job();
        if (parameters.run().isEmpty() && !selected.others().isEmpty()) {
            String runs = Stream.concat(Stream.of(job), selected.others().stream())
                    .map(each -> Ids.format(each.run()) + " (" + (each.tenant() + " " + each.state()).strip() + ")")
                    .collect(Collectors.joining(", "));
            throw new ApiException(
                    409, "Several runs have the job id " + job.jobId() + "; name one as run: " + runs + ".");
        }
        checkOneTenant();
        ClusterView view = selected.query().view();
        boolean isAlive =
                !job.state().hasEnded() && view.time() - selected.stored().receivedAt() < Release.ALIVE_MILLIS;
        if (!force && (isAlive || isInUse())) {
            throw stillRunning(job, "");
        }
        String run = Ids.format(job.run());
        Principal caller = parameters.request().caller();
        LOG.info("Releasing the data of job {}, run {}, at the request of {}.", job.jobId(), run, caller);
        FanOut<WorkerView, ReleaseResponse> all =
                askAll(!isAlive, force ? Release.Mode.FORCE : Release.Mode.UNLESS_IN_USE);
        ObjectNode json =
                JsonNodeFactory.instance.objectNode().put("jid", job.jobId()).put("run", run);
        ArrayNode unreachable = json.putArray("unreachable");
        view.workers().stream()
                .filter(worker -> all.failures().containsKey(worker) && !worker.isDrained())
                .forEach(worker -> unreachable.add(worker.address()));
        long bytes = all.answers().values().stream()
                .mapToLong(ReleaseResponse::bytes)
                .sum();
        if (all.answers().values().stream().anyMatch(ReleaseResponse::inUse)) {
            throw stillRunning(job, " Other workers had already deleted " + bytes + " bytes.");
        }
        return json.put("released-bytes", bytes);
    }

    private void checkOneTenant() throws ApiException {
        JobSummary job = selected.job();
        Set<String> tenants = new TreeSet<>(Set.of(job.tenant()));
        selected.others().stream()
                .filter(other -> other.run() == job.run())
                .forEach(other -> tenants.add(other.tenant()));
        if (tenants.size() > 1) {
            String problem = "Several tenants have a run " + Ids.format(job.run());
            throw new ApiException(409, problem + "; name one as tenant: " + String.join(", ", tenants) + ".");
        }
    }

    /** Checks the leases on the data before any worker deletes, since a record goes stale if its workers fail. */
    private boolean isInUse() throws ApiException {
        // A worker that is silent now checks for itself when it is asked to delete.
        return askAll(false, Release.Mode.CHECK).answers().values().stream().anyMatch(ReleaseResponse::inUse);
    }

    private FanOut<WorkerView, ReleaseResponse> askAll(boolean abandoned, Release.Mode mode) throws ApiException {
        JobSummary job = selected.job();
        Release release = new Release(job.run(), job.epochs(), abandoned, mode, selected.owner());
        ClusterQuery query = selected.query();
        return ApiException.waitFor(
                FanOut.ask(query.view().workers(), worker -> query.ask(worker, release, ReleaseResponse.class)));
    }

    private static ApiException stillRunning(JobSummary job, String note) {
        Engine engine = Engine.of(job.cluster());
        String problem = "Job " + job.jobId() + " is running or has only just stopped: its " + engine.master
                + " spoke within the"
                + " last " + Release.ALIVE_MILLIS / 1000 + " s. Cancel it in " + engine.title
                + " and wait, or force the release,"
                + " which makes " + engine.title + " compute the data again.";
        return new ApiException(409, problem + note);
    }
}
