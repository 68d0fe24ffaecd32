package io.dovetail.worker.cluster;

import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.StoredJob;

/** Names the record of a run. The number alone does not, since its mark may fit more than one tenant. */
public record RunId(String tenant, long run) {
    public static RunId of(JobSummary job) {
        return new RunId(job.tenant(), job.run());
    }

    public static RunId of(StoredJob job) {
        return of(job.summary());
    }
}
