package io.dovetail.worker.cluster;

import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.StoredJob;

/** Identifies a job record. The run's number is not enough, since the mark in it may fit more than one tenant. */
public record RunId(String tenant, long run) {
    public static RunId of(JobSummary job) {
        return new RunId(job.tenant(), job.run());
    }

    public static RunId of(StoredJob job) {
        return of(job.summary());
    }
}
