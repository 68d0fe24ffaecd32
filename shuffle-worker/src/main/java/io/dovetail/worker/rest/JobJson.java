package io.dovetail.worker.rest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.dovetail.api.Ids;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.worker.cluster.ClusterView;
import java.util.List;
import java.util.function.ToLongFunction;

/** Writes jobs as JSON, with the field names of Flink's REST API where that has the same field. */
final class JobJson {
    private final ToLongFunction<JobSummary> storedBytes;
    private final long now;

    JobJson(ClusterView view) {
        this.storedBytes = view.storedBytes();
        this.now = view.time();
    }

    ObjectNode summary(JobSummary job) {
        boolean hasEnded = job.state().hasEnded();
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.put("jid", job.jobId()).put("run", Ids.format(job.run()));
        json.put("name", job.name()).put("state", job.state().name());
        if (!job.tenant().isEmpty()) {
            json.put("tenant", job.tenant());
        }
        ObjectNode cluster = json.putObject("cluster");
        job.cluster().options().forEach(cluster::put);
        return json.put("start-time", job.startTime())
                .put("end-time", hasEnded ? job.updateTime() : -1)
                .put("duration", Math.max(job.updateTime(), hasEnded ? 0 : now) - job.startTime())
                .put("last-modification", job.updateTime())
                .put("bytes", job.totals().bytes())
                .put("compressed-bytes", job.totals().compressedBytes())
                .put("stored-bytes", storedBytes.applyAsLong(job))
                .put("lost-partitions", job.totals().lostPartitions())
                .put("retries", job.totals().retries());
    }

    ObjectNode details(JobRecord job, List<JobSummary> otherRuns) {
        ObjectNode json = summary(job.summary());
        ArrayNode results = json.putArray("results");
        job.results().forEach(result -> describe(result, results.addObject()));
        ArrayNode losses = json.putArray("losses");
        job.losses()
                .forEach(loss -> losses.addObject()
                        .put("timestamp", loss.time())
                        .put("result", loss.result())
                        .put("partitions", loss.partitions()));
        json.putArray("other-runs").addAll(otherRuns.stream().map(this::summary).toList());
        return json;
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
