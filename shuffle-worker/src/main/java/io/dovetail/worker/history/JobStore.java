package io.dovetail.worker.history;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.primitives.Ints;
import io.dovetail.api.Failures;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.history.StoredJob;
import io.dovetail.worker.cluster.RunId;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stores ended jobs in files, and caches their details. One thread at a time may change it, and any may read. */
final class JobStore {
    private final JobFiles files;
    private final InstantSource clock;
    private final long expirationMillis;
    private final Map<RunId, StoredJob> storedJobs = new ConcurrentHashMap<>();

    /** The key is the summary, so that a read that races with a replacement leaves no stale entry. */
    private final Cache<JobSummary, JobRecord> details;

    JobStore(JobFiles files, InstantSource clock, long cacheBytes, Duration expiration) {
        this.files = files;
        this.clock = clock;
        // The cap keeps a very long retention from overflowing a timestamp.
        this.expirationMillis = Math.min(expiration.toSeconds(), Integer.MAX_VALUE) * 1000 + expiration.toMillisPart();
        this.details = CacheBuilder.newBuilder()
                // With more segments, each would reject a record that is larger than its share.
                .concurrencyLevel(1)
                .maximumWeight(cacheBytes)
                // Soft values let the garbage collector empty the cache when the heap runs short.
                .softValues()
                .<JobSummary, JobRecord>weigher((summary, job) -> heapBytes(job))
                .build();
        catchUp();
        purge();
    }

    /** Retries the reads and deletions that have failed, and returns the jobs that it finds. */
    List<StoredJob> catchUp() {
        files.retryDeletions();
        List<StoredJob> found = new ArrayList<>();
        for (JobFiles.Head head : files.scan()) {
            // Neither a running job nor a record stored in the future would ever be purged.
            if (head.summary().state().hasEnded()) {
                found.add(list(head.summary(), Math.min(head.storedAt(), clock.millis())));
            } else {
                files.skip(RunId.of(head.summary()), "its job has not ended");
            }
        }
        return found;
    }

    /** Estimates the record's size on the heap, erring on the high side. */
    private static int heapBytes(JobRecord job) {
        long bytes =
                2048 + 2L * job.summary().name().length() + 128L * job.losses().size();
        for (ResultRecord result : job.results()) {
            bytes += 640 + (long) Long.BYTES * result.sizes().length;
            bytes += result.placed().getLongSizeInBytes() + result.measured().getLongSizeInBytes();
        }
        for (SnapshotRecord snapshot : job.snapshots().history()) {
            bytes += 192 + 2L * snapshot.failure().length();
            bytes += 32L * snapshot.results().size();
        }
        bytes += job.diagnostics().heapBytes();
        return Ints.saturatedCast(bytes);
    }

    /** Stores an ended job in place of any earlier record of its run. Its retention starts at {@code storedAt}. */
    StoredJob put(JobRecord job, long storedAt) throws IOException {
        JobSummary summary = job.summary();
        checkArgument(summary.state().hasEnded(), "job %s has not ended", summary.jobId());
        files.write(job, storedAt);
        return list(summary, storedAt);
    }

    long retentionEnd(long storedAt) {
        return storedAt + expirationMillis;
    }

    private StoredJob list(JobSummary summary, long storedAt) {
        StoredJob storedJob = new StoredJob(summary, storedAt, retentionEnd(storedAt));
        forgetDetails(storedJobs.put(RunId.of(summary), storedJob));
        return storedJob;
    }

    /** Throws if the job is listed, but its file cannot be read. */
    Optional<JobRecord> get(RunId id) throws IOException {
        StoredJob storedJob = storedJobs.get(id);
        if (storedJob == null) {
            return Optional.empty();
        }

        try {
            return Optional.of(details.get(storedJob.summary(), () -> load(id)));
        } catch (ExecutionException e) {
            if (!storedJobs.containsKey(id)) {
                return Optional.empty();
            }
            String why = "the job's file cannot be read: " + Failures.describe(requireNonNull(e.getCause()));
            throw e.getCause() instanceof DamagedRecordException
                    ? new DamagedRecordException(why, e)
                    : new IOException(why, e);
        }
    }

    private JobRecord load(RunId id) throws IOException {
        return files.read(id).orElseThrow(() -> new DamagedRecordException("it is missing", null));
    }

    @Nullable
    StoredJob find(RunId id) {
        return storedJobs.get(id);
    }

    Collection<StoredJob> storedJobs() {
        return Collections.unmodifiableCollection(storedJobs.values());
    }

    long count(JobState state) {
        return storedJobs.values().stream()
                .filter(storedJob -> storedJob.summary().state() == state)
                .count();
    }

    long cachedBytes() {
        return details.asMap().values().stream().mapToLong(JobStore::heapBytes).sum();
    }

    void remove(RunId id) {
        StoredJob removed = storedJobs.remove(id);
        if (removed != null) {
            forgetDetails(removed);
            files.delete(id);
        }
    }

    private void forgetDetails(@Nullable StoredJob storedJob) {
        if (storedJob != null) {
            details.invalidate(storedJob.summary());
        }
    }

    /** Deletes the jobs whose retention has ended, then the oldest beyond the limit, and returns their ids. */
    List<RunId> purge() {
        long now = clock.millis();
        List<RunId> expired = storedJobs.values().stream()
                .filter(storedJob -> storedJob.validUntil() <= now)
                .map(RunId::of)
                .toList();
        expired.forEach(this::remove);
        List<RunId> excess = StoredJob.oldestBeyond(StoredJob.MAX_KEPT, storedJobs.values()).stream()
                .map(RunId::of)
                .toList();
        excess.forEach(this::remove);
        return Stream.concat(expired.stream(), excess.stream()).toList();
    }
}
