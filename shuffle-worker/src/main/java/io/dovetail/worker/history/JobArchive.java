package io.dovetail.worker.history;

import io.dovetail.api.Ids;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.worker.cluster.RunId;
import io.dovetail.worker.store.DirectoryLayout;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds all job records, and leases those of running jobs. One thread at a time may change it, and any may read. */
final class JobArchive {
    private static final Logger LOG = LoggerFactory.getLogger(JobArchive.class);

    /** Peers show a running job for this long after its lease ends, unless they learn that it has expired. */
    private static final long GRACE_MILLIS = 60_000;

    static final int MAX_RUNNING_PER_TENANT = 2_000;

    /** The details stay on disk. {@code storedAt} is set if the record was restored and has not been renewed since. */
    private record Running(JobSummary summary, long leaseEnd, OptionalLong storedAt) {}

    final Path directory;
    private final InstantSource clock;
    private final JobStore ended;
    private final JobFiles runningFiles;
    private final Map<RunId, Running> running = new ConcurrentHashMap<>();
    private final JobChangeLog changeLog = new JobChangeLog();

    JobArchive(Path dataDirectory, InstantSource clock, long cacheBytes, Duration expiration) {
        this.directory = DirectoryLayout.jobsOf(dataDirectory);
        this.clock = clock;
        this.ended = new JobStore(new JobFiles(dataDirectory, directory), clock, cacheBytes, expiration);
        this.runningFiles = new JobFiles(dataDirectory, directory.resolve(DirectoryLayout.RUNNING_JOBS));
        ended.storedJobs().forEach(changeLog::put);
        runningFiles.scan().forEach(this::restore);
        if (!ended.storedJobs().isEmpty()) {
            long finished = ended.count(JobState.FINISHED);
            long failed = ended.count(JobState.FAILED);
            long cancelled = ended.count(JobState.CANCELED);
            String message = "{} has {} ended jobs: {} finished, {} failed and {} cancelled.";
            LOG.info(message, directory, ended.storedJobs().size(), finished, failed, cancelled);
        }
    }

    /**
     * Restarts the record's lease, like that of the job's data, but not its retention: the job may have ended
     * meanwhile, and this record must not outlast the records that say so.
     */
    private void restore(JobFiles.Head head) {
        JobSummary summary = head.summary();
        if (!isNewer(summary) || ended.retentionEnd(head.storedAt()) <= clock.millis()) {
            runningFiles.delete(RunId.of(summary));
        } else {
            putRunning(summary, OptionalLong.of(head.storedAt()));
        }
    }

    /** Ignores a record that is not newer than the stored one. */
    void put(JobRecord job) throws IOException {
        put(job, OptionalLong.empty());
    }

    /** A record that another worker hands over comes with its age, which counts towards its retention. */
    void put(JobRecord job, OptionalLong ageMillis) throws IOException {
        long storedAt = clock.millis() - ageMillis.orElse(0);
        if (!isNewer(job.summary())) {
            return;
        }
        if (job.summary().state().hasEnded()) {
            onEnded(ended.put(job, storedAt));
        } else {
            checkRunningLimit(job.summary());
            runningFiles.write(job, storedAt);
            putRunning(job.summary(), ageMillis.isPresent() ? OptionalLong.of(storedAt) : OptionalLong.empty());
        }
    }

    private void checkRunningLimit(JobSummary job) throws RefusedException {
        Stream<RunId> ofTenant =
                running.keySet().stream().filter(id -> id.tenant().equals(job.tenant()));
        if (!running.containsKey(RunId.of(job)) && ofTenant.count() >= MAX_RUNNING_PER_TENANT) {
            String limit = "at most " + MAX_RUNNING_PER_TENANT + " running jobs of a tenant";
            throw new RefusedException(Reason.UNAVAILABLE, "a worker keeps the records of " + limit);
        }
    }

    private void onEnded(StoredJob storedJob) {
        changeLog.put(storedJob);
        running.remove(RunId.of(storedJob));
        runningFiles.delete(RunId.of(storedJob));
    }

    /** Lists the job as running. An expired job runs again when another master recovers it. */
    private void putRunning(JobSummary job, OptionalLong storedAt) {
        long now = clock.millis();
        long latest = storedAt.isPresent() ? ended.retentionEnd(storedAt.getAsLong()) : Long.MAX_VALUE;
        long leaseEnd = Math.min(latest, now + job.leaseMillis());
        running.put(RunId.of(job), new Running(job, leaseEnd, storedAt));
        changeLog.put(new StoredJob(job, now, Math.min(latest, leaseEnd + GRACE_MILLIS)));
        ended.remove(RunId.of(job));
    }

    private boolean isNewer(JobSummary summary) {
        Running held = running.get(RunId.of(summary));
        StoredJob stored = ended.find(RunId.of(summary));
        return (held == null || summary.supersedes(held.summary))
                && (stored == null || summary.supersedes(stored.summary()));
    }

    /** Ends the record's lease, if it has one. If that cannot be written now, {@link #sweep} does it. */
    void endLease(RunId id) {
        Running held = running.computeIfPresent(
                id, (same, before) -> new Running(before.summary, clock.millis(), before.storedAt));
        try {
            if (held != null) {
                expire(id, held);
            }
        } catch (IOException e) {
            LOG.debug("The next sweep tries again, and warns.", e);
        }
    }

    private void expire(RunId id, Running held) throws IOException {
        Optional<JobRecord> job;
        try {
            job = runningFiles.read(id);
        } catch (DamagedRecordException e) {
            LOG.debug("Dropping a damaged record; another worker has a replica of it.", e);
            job = Optional.empty();
        }
        if (job.isPresent()) {
            onEnded(ended.put(job.get().withState(JobState.EXPIRED), held.storedAt.orElse(clock.millis())));
        } else {
            drop(id);
        }
    }

    private void drop(RunId id) {
        running.remove(id);
        changeLog.remove(id);
        runningFiles.delete(id);
    }

    /** Expires leases, purges old jobs and retries failed file operations. Throws the first error at the end. */
    void sweep() throws IOException {
        catchUp();
        ended.purge().forEach(changeLog::remove);
        long now = clock.millis();
        IOException failure = null;
        for (Map.Entry<RunId, Running> entry : running.entrySet()) {
            Running held = entry.getValue();
            try {
                if (held.leaseEnd <= now) {
                    expire(entry.getKey(), held);
                }
            } catch (IOException e) {
                failure = failure == null ? e : failure;
                if (ended.retentionEnd(held.leaseEnd) <= now) {
                    // The record would have been purged by now.
                    drop(entry.getKey());
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private void catchUp() {
        for (StoredJob found : ended.catchUp()) {
            RunId id = RunId.of(found);
            Running held = running.get(id);
            if (held != null && held.summary.supersedes(found.summary())) {
                ended.remove(id);
            } else {
                onEnded(found);
            }
        }
        runningFiles.retryDeletions();
        runningFiles.scan().forEach(this::restore);
    }

    Optional<JobRecord> get(RunId id) throws IOException {
        Optional<JobRecord> job = running.containsKey(id) ? runningFiles.read(id) : Optional.empty();
        // The job may just have ended.
        return job.isPresent() ? job : ended.get(id);
    }

    /** Returns the request that hands a record to another worker, or nothing if the record is gone or damaged. */
    Optional<PutJob> exportRecord(RunId id) throws IOException {
        StoredJob storedJob = ended.find(id);
        long age = storedJob == null ? 0 : Math.max(0, clock.millis() - storedJob.receivedAt());
        try {
            return get(id).map(job -> new PutJob(job, OptionalLong.of(age)));
        } catch (DamagedRecordException e) {
            LOG.warn("Cannot pass on the record of run {}: {}", Ids.format(id.run()), e.getMessage());
            return Optional.empty();
        }
    }

    JobChangeLog changeLog() {
        return changeLog;
    }
}
