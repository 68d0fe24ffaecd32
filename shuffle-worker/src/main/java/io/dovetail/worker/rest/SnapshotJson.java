package io.dovetail.worker.rest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.history.SnapshotRecord.Progress;
import java.util.List;

/** Writes snapshots as JSON, with the field names of Flink's checkpoints. */
final class SnapshotJson {
    static final String COMPLETED = "COMPLETED";
    static final String FAILED = "FAILED";

    private SnapshotJson() {}

    static ObjectNode history(JobRecord job) {
        JobRecord.Snapshots snapshots = job.snapshots();
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        json.putObject("counts")
                .put("total", snapshots.completed() + snapshots.failed())
                .put("completed", snapshots.completed())
                .put("failed", snapshots.failed())
                .put("restored", snapshots.restored());
        ArrayNode history = json.putArray("history");
        Lists.reverse(snapshots.history()).forEach(snapshot -> history.add(summary(job, snapshot)));
        return json;
    }

    private static ObjectNode summary(JobRecord job, SnapshotRecord snapshot) {
        List<Progress> results = snapshot.results();
        long dataBytes = results.stream().mapToLong(Progress::compressedBytes).sum();
        long committed =
                results.stream().mapToLong(Progress::committedProducers).sum();
        long producers = job.results().stream()
                .limit(results.size())
                .mapToLong(ResultRecord::producers)
                .sum();
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("id", snapshot.id())
                .put("status", snapshot.hasFailed() ? FAILED : COMPLETED)
                .put("trigger_timestamp", snapshot.triggerTime())
                .put("latest_ack_timestamp", snapshot.endTime())
                .put("end_to_end_duration", snapshot.endTime() - snapshot.triggerTime())
                .put("state_size", snapshot.bytes() + dataBytes)
                .put("checkpointed_size", snapshot.bytes())
                .put("num_subtasks", producers)
                .put("num_acknowledged_subtasks", committed);
        return snapshot.hasFailed() ? json.put("failure_message", snapshot.failure()) : json;
    }

    static ObjectNode details(JobRecord job, SnapshotRecord snapshot) {
        ObjectNode json = summary(job, snapshot);
        ObjectNode tasks = json.putObject("tasks");
        for (int i = 0; i < snapshot.results().size(); i++) {
            ResultRecord result = job.results().get(i);
            Progress progress = snapshot.results().get(i);
            tasks.putObject(result.id())
                    .put("label", job.labelOf(i))
                    .put("state_size", progress.compressedBytes())
                    .put("num_subtasks", result.producers())
                    .put("num_acknowledged_subtasks", progress.committedProducers());
        }
        return json;
    }
}
