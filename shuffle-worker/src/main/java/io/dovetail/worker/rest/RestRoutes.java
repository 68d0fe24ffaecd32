package io.dovetail.worker.rest;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.Resources;
import io.dovetail.api.Ids;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.GetSnapshot;
import io.dovetail.worker.cluster.ClusterQueryService.ClusterQueries;
import io.dovetail.worker.cluster.ClusterQueryService.ClusterQuery;
import io.dovetail.worker.cluster.ClusterView;
import io.dovetail.worker.http.Access;
import io.dovetail.worker.http.Response;
import io.dovetail.worker.http.Route;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The routes that show workers and jobs, and release a job's data. A tenant sees only its own jobs. */
public record RestRoutes(ClusterQueries queries) {

    private static final int DEFAULT_PAGE = 100;
    private static final int MAX_PAGE = 1000;
    private static final int MAX_OTHER_RUNS = 100;

    private static final Comparator<JobSummary> LATEST_FIRST = Comparator.comparingLong(JobSummary::startTime)
            .reversed()
            .thenComparingLong(JobSummary::run)
            .thenComparing(JobSummary::tenant);

    private interface Handler {
        ObjectNode handle(Parameters parameters) throws ApiException;
    }

    /** The run that a request names, and the other runs with its job id. */
    record SelectedRun(ClusterQuery query, StoredJob stored, List<JobSummary> others) {
        JobSummary job() {
            return stored.summary();
        }

        Optional<String> owner() {
            return Optional.of(job().tenant());
        }

        JobRecord fetchRecord() throws ApiException {
            return fetch(new GetJob(job().run(), owner()));
        }

        JobRecord fetch(ControlRequest request) throws ApiException {
            String problem = "No worker that keeps the record of job " + job().jobId() + " can give it now.";
            return ApiException.waitFor(query.fetchRecord(job(), request))
                    .orElseThrow(() -> new ApiException(503, problem));
        }
    }

    public List<Route> routes() {
        Handler overview = parameters -> ServiceJson.overview(query(parameters).view());
        Handler workers = parameters -> ServiceJson.workers(query(parameters).view());
        Handler snapshots =
                parameters -> SnapshotJson.history(choose(parameters).fetchRecord());
        List<Route> routes = List.of(
                Route.get("/openapi.yaml", request -> openApi()),
                Route.get("/overview", json(overview)),
                Route.get("/workers", json(workers)),
                Route.get("/jobs/overview", json(this::jobs))
                        .taking("state", "cluster", "tenant", "name", "jid", "sort", "offset", "limit"),
                Route.get("/jobs/{jobid}", json(this::job)).taking("run", "tenant"),
                Route.get("/jobs/{jobid}/snapshots", json(snapshots)).taking("run", "tenant"),
                Route.get("/jobs/{jobid}/snapshots/details/latest", json(this::latestSnapshot))
                        .taking("run", "tenant", "status"),
                Route.get("/jobs/{jobid}/snapshots/details/{id}", json(this::snapshot))
                        .taking("run", "tenant"),
                Route.post("/jobs/{jobid}/release", json(this::release)).taking("run", "tenant", "force"));
        return routes.stream().map(route -> route.openTo(Access.TENANT)).toList();
    }

    private static Response openApi() throws IOException {
        byte[] document = Resources.toByteArray(Resources.getResource(RestRoutes.class, "openapi.yaml"));
        return Response.of(200, "application/yaml", document);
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
        JobFilter filter = JobFilter.of(parameters);
        String sort =
                parameters.choice("sort", "start-time", "bytes", "stored-bytes").orElse("start-time");
        int offset = parameters.number("offset", 0, 0, Integer.MAX_VALUE);
        int limit = parameters.number("limit", DEFAULT_PAGE, 1, MAX_PAGE);
        ClusterView view = query(parameters).view();
        List<JobSummary> matching = view.runs().stream()
                .map(StoredJob::summary)
                .filter(filter::matches)
                .sorted(order(sort, view).thenComparing(LATEST_FIRST))
                .toList();
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        Stream<JobSummary> page = matching.stream().skip(offset).limit(limit);
        json.putArray("jobs").addAll(page.map(new JobJson(view)::summary).toList());
        json.put("total", matching.size()).put("offset", offset).put("limit", limit);
        return json.put("workers-unreachable", view.unreachable());
    }

    private static Comparator<JobSummary> order(String sort, ClusterView view) {
        return switch (sort) {
            case "bytes" ->
                Comparator.<JobSummary>comparingLong(job -> job.totals().bytes())
                        .reversed();
            case "stored-bytes" -> Comparator.comparingLong(view.storedBytes()).reversed();
            default -> Comparator.comparing(job -> job.state().hasEnded());
        };
    }

    private ObjectNode job(Parameters parameters) throws ApiException {
        SelectedRun selected = choose(parameters);
        return new JobJson(selected.query.view()).details(selected.fetchRecord(), selected.others);
    }

    private ObjectNode latestSnapshot(Parameters parameters) throws ApiException {
        Optional<String> status = parameters.choice("status", SnapshotJson.COMPLETED, SnapshotJson.FAILED);
        SelectedRun selected = choose(parameters);
        boolean completed = status.map(SnapshotJson.COMPLETED::equals).orElse(true);
        boolean failed = status.map(SnapshotJson.FAILED::equals).orElse(true);
        String lack =
                status.map(wanted -> "no snapshot with the status " + wanted).orElse("no snapshot");
        return oneSnapshot(selected, GetSnapshot.ANY_ID, completed, failed, lack);
    }

    private ObjectNode snapshot(Parameters parameters) throws ApiException {
        long id = parameters.snapshotId();
        return oneSnapshot(choose(parameters), id, true, true, "no snapshot " + id + " in its history");
    }

    private static ObjectNode oneSnapshot(SelectedRun selected, long id, boolean completed, boolean failed, String lack)
            throws ApiException {
        JobRecord job = selected.fetch(new GetSnapshot(selected.job().run(), id, completed, failed, selected.owner()));
        return job.snapshots().history().stream()
                .findFirst()
                .map(snapshot -> SnapshotJson.details(job, snapshot))
                .orElseThrow(() -> new ApiException(404, "Job " + job.summary().jobId() + " has " + lack + "."));
    }

    private ObjectNode release(Parameters parameters) throws ApiException {
        boolean force = parameters.choice("force", "true", "false").equals(Optional.of("true"));
        return new JobRelease(choose(parameters)).run(parameters, force);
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
                .orElseThrow(() -> notFound(jobId, runs.isEmpty() ? OptionalLong.empty() : wanted, query.view()));
        List<JobSummary> others = runs.stream()
                .filter(each -> !each.equals(run))
                .map(StoredJob::summary)
                .limit(MAX_OTHER_RUNS)
                .toList();
        return new SelectedRun(query, run, others);
    }

    private static ApiException notFound(String jobId, OptionalLong run, ClusterView view) {
        String problem = run.isEmpty()
                ? " is unknown: it wrote nothing to Dovetail, or its record has expired."
                : " has no run " + Ids.format(run.getAsLong()) + ".";
        long silent = view.unreachable();
        String note = silent == 0 ? "" : " Workers that did not answer, and may know it: " + silent + ".";
        return new ApiException(404, "Job " + jobId + problem + note);
    }

    private ClusterQuery query(Parameters parameters) throws ApiException {
        return ApiException.waitFor(queries.start(parameters.request().caller()));
    }
}
