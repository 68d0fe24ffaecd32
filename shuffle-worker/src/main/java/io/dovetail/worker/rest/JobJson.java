package io.dovetail.worker.rest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Suppliers;
import io.dovetail.api.Engine;
import io.dovetail.api.Ids;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.ResultInfo;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.worker.cluster.ClusterView;
import io.dovetail.worker.cluster.RunId;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** Writes jobs as JSON, with the field names of Flink's REST API where that has the same field. */
final class JobJson {
    private final ToLongFunction<JobSummary> storedBytes;
    private final Supplier<Map<RunId, Long>> runningReceivedAt;
    private final long now;
    private final long wallTime;

    JobJson(ClusterView view) {
        this.storedBytes = view.storedBytes();
        this.runningReceivedAt = Suppliers.memoize(() -> view.runs().stream()
                .filter(run -> !run.summary().state().hasEnded())
                .collect(Collectors.toMap(RunId::of, StoredJob::receivedAt)));
        this.now = view.time();
        this.wallTime = view.wallTime();
    }

    ObjectNode summary(JobSummary job) {
        boolean hasEnded = job.state().hasEnded();
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("jid", job.jobId()).put("run", Ids.format(job.run()));
        json.put("name", job.name())
                .put("engine", Engine.of(job.cluster()).title)
                .put("state", job.state().name());
        if (!job.tenant().isEmpty()) {
            json.put("tenant", job.tenant());
        }
        ObjectNode cluster = json.putObject("cluster");
        job.cluster().options().forEach(cluster::put);
        silentMillis(job).ifPresent(millis -> json.put("jobmanager-silent-since", wallTime - millis));
        return json.put("start-time", job.startTime())
                .put("end-time", hasEnded ? job.updateTime() : -1)
                .put("duration", job.updateTime() - job.startTime() + ageMillis(job))
                .put("last-modification", job.updateTime())
                .put("bytes", job.totals().bytes())
                .put("compressed-bytes", job.totals().compressedBytes())
                .put("stored-bytes", storedBytes.applyAsLong(job))
                .put("lost-partitions", job.totals().lostPartitions())
                .put("retries", job.totals().retries())
                .put("worker-wait-time", job.totals().waitMillis())
                .put("local-partitions", job.totals().localPartitions());
    }

    /** Returns how long ago a worker got a running job's record, or 0. The JobManager's clock may differ from ours. */
    private long ageMillis(JobSummary job) {
        return job.state().hasEnded()
                ? 0
                : Math.max(0, now - runningReceivedAt.get().getOrDefault(RunId.of(job), now));
    }

    private OptionalLong silentMillis(JobSummary job) {
        long age = ageMillis(job);
        return age > Release.ALIVE_MILLIS ? OptionalLong.of(age) : OptionalLong.empty();
    }

    ObjectNode details(JobRecord job, List<JobSummary> otherRuns) {
        ObjectNode json = summary(job.summary());
        ArrayNode results = json.putArray("results");
        for (int i = 0; i < job.results().size(); i++) {
            ObjectNode result =
                    results.addObject().put("number", job.numberOf(i)).put("label", job.labelOf(i));
            describe(job.infoOf(i), result);
            describe(job.results().get(i), result);
        }
        job.diagnostics().settings().forEach(json.putObject("settings")::put);
        TimelineJson.write(job, silentMillis(job.summary()), json.putArray("timeline"));
        json.put("timeline-omitted", job.diagnostics().omittedEvents());
        ArrayNode losses = json.putArray("losses");
        job.losses()
                .forEach(loss -> losses.addObject()
                        .put("timestamp", loss.time())
                        .put("result", loss.result())
                        .put("partitions", loss.partitions()));
        json.putArray("other-runs").addAll(otherRuns.stream().map(this::summary).toList());
        return json;
    }

    private static void describe(ResultInfo result, ObjectNode json) {
        json.put("producer-name", result.producerName());
        result.consumerNames().forEach(json.putArray("consumer-names")::add);
        json.put("peak-stored-bytes", result.peakStoredBytes()).put("local-partitions", result.localPartitions());
    }

    private static void describe(ResultRecord result, ObjectNode json) {
        json.put("id", result.id())
                .put("vertex", result.vertex())
                .put("start-time", result.startTime())
                .put("producers", result.producers())
                .put("committed-producers", result.measured().getCardinality())
                .put("subpartitions", result.subpartitions())
                .put("bytes", result.bytes())
                .put("compressed-bytes", result.compressedBytes())
                .put("lost-partitions", result.lostPartitions())
                .put("retries", result.retries())
                .putPOJO("subpartition-bytes", result.sizes());
    }
}
