package io.dovetail.master;

import com.google.common.base.Throwables;
import io.dovetail.api.SafeText;
import io.dovetail.api.history.ResultInfo;
import io.dovetail.master.core.history.JobRecorder;
import io.dovetail.master.core.history.Operators;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.runtime.executiongraph.ErrorInfo;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionJobVertex;
import org.apache.flink.runtime.executiongraph.IntermediateResult;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.util.SerializedThrowable;

/** Reads a job's operators, failures and end state from its graph, for its record. For the JobMaster's main thread. */
final class GraphReporter {
    private final ExecutionGraph graph;
    private final JobRecorder recorder;
    private int namedVertices;
    private int namedResults;
    private boolean hasRecord;

    GraphReporter(ExecutionGraph graph, JobRecorder recorder) {
        this.graph = graph;
        this.recorder = recorder;
    }

    /** Nothing is reported before this call, since a streaming job has no record. */
    void begin() {
        if (!hasRecord) {
            hasRecord = true;
            recorder.begin();
        }
        updateNames();
    }

    /** The adaptive batch scheduler adds results while the job runs, and in Flink 2 their consumers too. */
    void updateNames() {
        int vertices = graph.getAllVertices().size();
        int results = graph.getAllIntermediateResults().size();
        if (hasRecord && (vertices != namedVertices || results != namedResults)) {
            namedVertices = vertices;
            namedResults = results;
            Map<String, Operators> byResult = new HashMap<>();
            graph.getAllIntermediateResults().forEach((id, result) -> byResult.put(id.toString(), operatorsOf(result)));
            recorder.onOperators(byResult);
        }
    }

    private Operators operatorsOf(IntermediateResult result) {
        List<String> consumers = result.getConsumerVertices().stream()
                .distinct()
                .map(graph::getJobVertex)
                .filter(Objects::nonNull)
                .map(ExecutionJobVertex::getName)
                .toList();
        return new Operators(result.getProducer().getName(), consumers);
    }

    void onTaskFailed(JobVertexID vertexId, Throwable cause) {
        ExecutionJobVertex vertex = graph.getJobVertex(vertexId);
        if (hasRecord && vertex != null) {
            recorder.onTaskFailed(SafeText.clip(vertex.getName(), ResultInfo.LABEL_NAME_LENGTH), describe(cause));
        }
    }

    /** Call it when the job has stopped. Returns its last status. */
    JobStatus end() {
        updateNames();
        ErrorInfo failure = graph.getFailureInfo();
        if (hasRecord && graph.getState() == JobStatus.FAILED && failure != null) {
            recorder.onJobFailed(describe(failure.getException()));
        }
        return graph.getState();
    }

    private static String describe(Throwable failure) {
        try {
            Throwable root = Throwables.getRootCause(failure);
            // The message of a serialized exception already starts with the original class.
            return root instanceof SerializedThrowable ? String.valueOf(root.getMessage()) : root.toString();
        } catch (RuntimeException e) {
            // A job's own exception class may throw here, which on the main thread would stop the JobManager.
            return failure.getClass().getName();
        }
    }
}
