package io.dovetail.worker.rest;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.Resources;
import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.net.FanOut;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.api.wire.ClusterMessages.ReleaseResponse;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.GetSnapshot;
import io.dovetail.worker.cluster.ClusterQueryService;
import io.dovetail.worker.cluster.ClusterQueryService.ClusterQuery;
import io.dovetail.worker.cluster.ClusterView;
import io.dovetail.worker.cluster.WorkerView;
import io.dovetail.worker.http.Access;
import io.dovetail.worker.http.Response;
import io.dovetail.worker.http.Route;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The routes that show the service's workers and jobs, and release a job's data. To a tenant, another's job is unknown.
 */
public final class RestRoutes {
    private static final Logger LOG = LoggerFactory.getLogger(RestRoutes.class);
    private static final int DEFAULT_PAGE = 100;
    private static final int MAX_PAGE = 1000;
    private static final int MAX_OTHER_RUNS = 100;

    /** Only reached if the worker stops under a request, since {@link ClusterQueryService} has shorter limits. */
    private static final long GIVE_UP_SECONDS = 10;

    private static final Comparator<JobSummary> LATEST_FIRST = Comparator.comparingLong(JobSummary::startTime)
            .reversed()
            .thenComparingLong(JobSummary::run)
            .thenComparing(JobSummary::tenant);

    private interface Handler {
        ObjectNode handle(Parameters parameters) throws ApiException;
    }

    /** The run that a request names, and the others with its job id. */
    private record SelectedRun(ClusterQuery query, StoredJob run, List<JobSummary> others) {
        Optional<String> owner() {
            return Optional.of(run.summary().tenant());
        }
    }

    private final Function<Principal, CompletableFuture<ClusterQuery>> queries;

    private RestRoutes(Function<Principal, CompletableFuture<ClusterQuery>> queries) {
        this.queries = queries;
    }

    public static List<Route> routes(Function<Principal, CompletableFuture<ClusterQuery>> queries) {
        RestRoutes api = new RestRoutes(queries);
        return Stream.of(
                        Route.get(
                                "/openapi.yaml",
                                request -> Response.of(
                                        200,
                                        "application/yaml",
                                        Resources.toByteArray(
                                                Resources.getResource(RestRoutes.class, "openapi.yaml")))),
                        Route.get(
                                "/overview",
                                json(given ->
                                        ServiceJson.overview(api.query(given).view()))),
                        Route.get(
                                "/workers",
                                json(given ->
                                        ServiceJson.workers(api.query(given).view()))),
                        Route.get("/jobs/overview", json(api::jobs)),
                        Route.get("/jobs/{jobid}", json(api::job)),
                        Route.get(
                                "/jobs/{jobid}/snapshots",
                                json(given -> SnapshotJson.history(fetchRecord(api.choose(given))))),
                        Route.get("/jobs/{jobid}/snapshots/details/latest", json(api::latestSnapshot)),
                        Route.get("/jobs/{jobid}/snapshots/details/{id}", json(api::snapshot)),
                        Route.post("/jobs/{jobid}/release", json(api::release)))
                .map(route -> route.openTo(Access.TENANT))
                .toList();
    }

    private static Route.Handler json(Handler handler) {
        return request -> {
            try {
                return Response.json(200, handler.handle(new Parameters(request)));
            } catch (ApiException e) {
                return e.toResponse();
            }
        };
    }

    private ObjectNode jobs(Parameters parameters) throws ApiException {
        Predicate<JobSummary> filter = parameters.jobFilter();
        int offset = parameters.number("offset", 0, 0, Integer.MAX_VALUE);
        int limit = parameters.number("limit", DEFAULT_PAGE, 1, MAX_PAGE);
        ClusterView context = query(parameters).view();
        List<JobSummary> matching = context.runs().stream()
                .map(StoredJob::summary)
                .filter(filter)
                .sorted(Comparator.<JobSummary, Boolean>comparing(
                                job -> job.state().hasEnded())
                        .thenComparing(LATEST_FIRST))
                .toList();
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.putArray("jobs")
                .addAll(matching.stream()
                        .skip(offset)
                        .limit(limit)
                        .map(new JobJson(context)::summary)
                        .toList());
        return json.put("total", matching.size())
                .put("offset", offset)
                .put("limit", limit)
                .put("workers-unreachable", context.unreachable());
    }

    private ObjectNode job(Parameters parameters) throws ApiException {
        SelectedRun choice = choose(parameters);
        return new JobJson(choice.query.view()).details(fetchRecord(choice), choice.others);
    }

    private ObjectNode latestSnapshot(Parameters parameters) throws ApiException {
        Optional<String> status = parameters.choice("status", SnapshotJson.COMPLETED, SnapshotJson.FAILED);
        SelectedRun choice = choose(parameters);
        return oneSnapshot(
                choice,
                new GetSnapshot(
                        choice.run.summary().run(),
                        GetSnapshot.ANY_ID,
                        status.map(SnapshotJson.COMPLETED::equals).orElse(true),
                        status.map(SnapshotJson.FAILED::equals).orElse(true),
                        choice.owner()),
                status.map(wanted -> "no snapshot with the status " + wanted).orElse("no snapshot"));
    }

    private ObjectNode snapshot(Parameters parameters) throws ApiException {
        long id = parameters.snapshotId();
        SelectedRun choice = choose(parameters);
        return oneSnapshot(
                choice,
                new GetSnapshot(choice.run.summary().run(), id, true, true, choice.owner()),
                "no snapshot " + id + " in its history");
    }

    private static ObjectNode oneSnapshot(SelectedRun choice, GetSnapshot request, String lack) throws ApiException {
        JobRecord job = fetchRecord(choice, request);
        return job.snapshots().history().stream()
                .findFirst()
                .map(snapshot -> SnapshotJson.details(job, snapshot))
                .orElseThrow(() -> new ApiException(404, "Job " + job.summary().jobId() + " has " + lack + "."));
    }

    private ObjectNode release(Parameters parameters) throws ApiException {
        boolean force = parameters.choice("force", "true", "false").equals(Optional.of("true"));
        SelectedRun choice = choose(parameters);
        JobSummary job = choice.run.summary();
        if (parameters.run().isEmpty() && !choice.others.isEmpty()) {
            String runs = Stream.concat(Stream.of(job), choice.others.stream())
                    .map(each -> Ids.format(each.run()) + " (" + (each.tenant() + " " + each.state()).strip() + ")")
                    .collect(Collectors.joining(", "));
            throw new ApiException(
                    409, "Several runs have the job id " + job.jobId() + "; name one as run: " + runs + ".");
        }
        checkOneTenant(choice);
        ClusterView context = choice.query.view();
        boolean isAlive = !job.state().hasEnded() && context.time() - choice.run.heardAt() < Release.ALIVE_MILLIS;
        if (!force && (isAlive || isInUse(choice))) {
            throw stillRunning(job, "");
        }
        LOG.info(
                "Releasing the data of job {}, run {}, at the request of {}.",
                job.jobId(),
                Ids.format(job.run()),
                parameters.caller());
        FanOut<WorkerView, ReleaseResponse> all =
                askAll(choice, !isAlive, force ? Release.Mode.FORCE : Release.Mode.UNLESS_IN_USE);
        ObjectNode json =
                JsonNodeFactory.instance.objectNode().put("jid", job.jobId()).put("run", Ids.format(job.run()));
        ArrayNode unreachable = json.putArray("unreachable");
        context.workers().stream()
                .filter(all.failures()::containsKey)
                .forEach(worker -> unreachable.add(worker.address()));
        long bytes = all.answers().values().stream()
                .mapToLong(ReleaseResponse::bytes)
                .sum();
        if (all.answers().values().stream().anyMatch(ReleaseResponse::inUse)) {
            throw stillRunning(job, " Other workers had already deleted " + bytes + " bytes.");
        }
        return json.put("released-bytes", bytes);
    }

    private static void checkOneTenant(SelectedRun choice) throws ApiException {
        JobSummary job = choice.run.summary();
        Set<String> tenants = new TreeSet<>(Set.of(job.tenant()));
        choice.others.stream().filter(other -> other.run() == job.run()).forEach(other -> tenants.add(other.tenant()));
        if (tenants.size() > 1) {
            throw new ApiException(
                    409,
                    "Several tenants have a run " + Ids.format(job.run()) + "; name one as tenant: "
                            + String.join(", ", tenants) + ".");
        }
    }

    /** A record goes stale if its keepers fail, so the leases on the data decide, before any worker deletes. */
    private static boolean isInUse(SelectedRun choice) throws ApiException {
        // A worker that is silent now checks for itself when it is asked to delete.
        return askAll(choice, false, Release.Mode.CHECK).answers().values().stream()
                .anyMatch(ReleaseResponse::inUse);
    }

    private static FanOut<WorkerView, ReleaseResponse> askAll(SelectedRun choice, boolean abandoned, Release.Mode mode)
            throws ApiException {
        JobSummary job = choice.run.summary();
        Release release = new Release(job.run(), job.epochs(), abandoned, mode, choice.owner());
        return waitFor(FanOut.ask(
                choice.query.view().workers(), worker -> choice.query.ask(worker, release, ReleaseResponse.class)));
    }

    private static ApiException stillRunning(JobSummary job, String note) {
        return new ApiException(
                409,
                "Job " + job.jobId() + " is running or has only just stopped: its JobManager spoke within the last "
                        + Release.ALIVE_MILLIS / 1000
                        + " s. Cancel it in Flink and wait, or force the release, which makes Flink compute"
                        + " the data again." + note);
    }

    private SelectedRun choose(Parameters parameters) throws ApiException {
        String jobId = parameters.jobId();
        OptionalLong wanted = parameters.run();
        Optional<String> tenant = parameters.tenant();
        ClusterQuery query = query(parameters);
        List<StoredJob> runs = query.view().runsOf(jobId).stream()
                .filter(each -> tenant.isEmpty() || each.summary().tenant().equals(tenant.get()))
                .sorted(Comparator.comparing(StoredJob::summary, LATEST_FIRST))
                .toList();
        StoredJob run = runs.stream()
                .filter(each -> wanted.isEmpty() || each.summary().run() == wanted.getAsLong())
                .findFirst()
                .orElseThrow(() -> notFound(
                        runs.isEmpty()
                                ? "Job " + jobId
                                        + " is unknown: it wrote nothing to Dovetail, or its record has expired."
                                : "Job " + jobId + " has no run " + Ids.format(wanted.orElseThrow()) + ".",
                        query.view()));
        List<JobSummary> others = runs.stream()
                .filter(each -> !each.equals(run))
                .map(StoredJob::summary)
                .limit(MAX_OTHER_RUNS)
                .toList();
        return new SelectedRun(query, run, others);
    }

    private static ApiException notFound(String message, ClusterView context) {
        long silent = context.unreachable();
        return new ApiException(
                404,
                silent == 0 ? message : message + " Workers that did not answer, and may know it: " + silent + ".");
    }

    private static JobRecord fetchRecord(SelectedRun choice) throws ApiException {
        return fetchRecord(choice, new GetJob(choice.run.summary().run(), choice.owner()));
    }

    private static JobRecord fetchRecord(SelectedRun choice, ControlRequest request) throws ApiException {
        JobSummary job = choice.run.summary();
        return waitFor(choice.query.fetchRecord(job, request))
                .orElseThrow(() -> new ApiException(
                        503, "No worker that keeps the record of job " + job.jobId() + " can give it now."));
    }

    private ClusterQuery query(Parameters parameters) throws ApiException {
        return waitFor(queries.apply(parameters.caller()));
    }

    private static <T> T waitFor(CompletableFuture<T> answer) throws ApiException {
        try {
            return requireNonNull(Uninterruptibles.getUninterruptibly(answer, GIVE_UP_SECONDS, TimeUnit.SECONDS));
        } catch (ExecutionException e) {
            throw new ApiException(
                    503, "The workers cannot be asked: " + Failures.describe(requireNonNull(e.getCause())));
        } catch (TimeoutException e) {
            throw new ApiException(503, "The worker is not serving.");
        }
    }
}
