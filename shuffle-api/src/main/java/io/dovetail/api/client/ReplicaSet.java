package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.api.wire.WriteMessages.Abort;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.dovetail.api.wire.WriteMessages.Open;
import java.io.IOException;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Maintains the replicas of a partition that is being written. A frame stays in {@link UnackedFrames} until each
 * replica has stored it, so a broken stream can resume and a worker that fails at the start can be replaced. A replica
 * that is lost later, or must move, is copied from another. Confined to the client's loop.
 */
final class ReplicaSet {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaSet.class);
    /** When a replica's disk is filling up, the producer waits this long for a name lookup to find another worker. */
    private static final int TICKS_TO_FIND_SPACE = 3;

    private static final long BACKOFF_WITHOUT_REPLICA_MILLIS = 500;
    private static final long BACKOFF_WITH_REPLICA_MILLIS = 5_000;

    final JobDescriptor job;
    final PartitionSpec spec;
    final UnackedFrames unacked;
    final DelayReporter delays;
    private final WriteTimeouts timeouts;
    final AtomicLong workerFailures = new AtomicLong();

    final ShuffleClient client;
    private final PartitionWriter writer;
    private final WriteTargetSelector targets;

    private final List<ReplicaWriter> replicas = new ArrayList<>();
    private final Set<Endpoint> everUsed = new LinkedHashSet<>();
    /** The block count of each replica whose connection broke. They are resumed only if no other replica is left. */
    private final Map<Endpoint, Integer> disconnected = new LinkedHashMap<>();

    private @Nullable Commit commit;
    /** The size of the committed partition that this writer copies, or 0 for a producer. */
    private long copiedBytes;

    private int ticksToHoldProducer;
    private boolean allowsEarlyMerge;
    private boolean advancing;
    private boolean advanceAgain;
    private boolean ended;

    /** The writer calls {@link #end} when this set reports the commit or a failure to it. */
    ReplicaSet(PartitionWriter writer, JobDescriptor job, PartitionSpec spec, List<Endpoint> planned) {
        this.writer = writer;
        this.client = writer.client;
        this.job = job;
        this.spec = spec;
        this.unacked = new UnackedFrames(client.memory());
        this.targets = new WriteTargetSelector(client, job, spec.number(), planned);
        this.timeouts = new WriteTimeouts(client, job, toString(), unacked, targets);
        this.delays = new DelayReporter(client, Delay.Kind.WRITE_WAIT);
    }

    void allowEarlyMerge() {
        allowsEarlyMerge = true;
    }

    void start(long bytesToCopy) {
        copiedBytes = bytesToCopy;
        addReplicas();
    }

    void commit(Commit request) {
        commit = request;
        advance();
    }

    /** Tells every worker that was ever used to delete the partition. */
    void abort() {
        Abort abort = new Abort(job.epoch(), spec.number(), timeouts.overflow());
        everUsed.forEach(worker -> client.call(worker, abort, Done.class));
        everUsed.clear();
    }

    void end() {
        ended = true;
        delays.endWait();
        replicas.forEach(ReplicaWriter::end);
        replicas.clear();
    }

    void tick(long millis) {
        ticksToHoldProducer = Math.max(0, ticksToHoldProducer - 1);
        List.copyOf(replicas).forEach(replica -> replica.tick(millis));
        advance();
        addReplicas();
        if (!ended && (commit != null || !unacked.isEmpty())) {
            delays.onWaiting(millis, this::causeOfWait);
        } else {
            delays.endWait();
        }
        try {
            timeouts.tick(millis, replicas, commit != null);
        } catch (IOException e) {
            writer.fail(e);
        }
    }

    private DelayReporter.Cause causeOfWait() {
        return replicas.stream()
                .filter(replica -> replica.blocksProducer() && !replica.isCommitted())
                .min(Comparator.comparingInt(ReplicaWriter::stored))
                .map(slowest -> new DelayReporter.Cause(job, slowest.endpoint, slowest.waitReason()))
                .orElseGet(targets::firstFailure);
    }

    void onProgress() {
        timeouts.onProgress();
        delays.endWait();
    }

    /** A worker whose uploads advance has not stalled, however long the write waits for them. */
    void onThrottled(ReplicaWriter replica, String problem) {
        if (problem.isEmpty()) {
            timeouts.onProgress();
        } else {
            timeouts.onBucketProblem();
            targets.onFailure(replica.endpoint, new IOException(problem));
        }
    }

    boolean usesWorker(Connection connection) {
        return replicas.stream().anyMatch(replica -> replica.isOn(connection));
    }

    /** If so, the producer waits for the new replica, as it would otherwise fill the disk before the move ends. */
    boolean isLowOnSpace() {
        return replicas.stream().anyMatch(ReplicaWriter::isLowOnSpace);
    }

    @Nullable
    ReplicaWriter replicaInSync() {
        return replicas.stream().filter(ReplicaWriter::isInSync).findFirst().orElse(null);
    }

    /** Advances every replica. A reentrant call, from a replica that fails meanwhile, only requests another pass. */
    void advance() {
        advanceAgain = true;
        if (advancing) {
            return;
        }
        advancing = true;
        try {
            while (advanceAgain && !ended) {
                advanceAgain = false;
                leaveDepartingWorkers();
                // A replica that is being replaced for lack of space is not committed, as it would be one too many.
                boolean isReplacing = count(replica -> replica.stays() && replica.blocksProducer()) >= job.replicas();
                List.copyOf(replicas)
                        .forEach(replica -> replica.advance(isReplacing && replica.isLowOnSpace() ? null : commit));
                releaseAckedFrames();
            }
        } finally {
            advancing = false;
        }
    }

    private void releaseAckedFrames() {
        List<ReplicaWriter> required =
                replicas.stream().filter(ReplicaWriter::blocksProducer).toList();
        if (required.isEmpty()) {
            return;
        }
        boolean isCommitted = required.stream().allMatch(ReplicaWriter::isCommitted);
        if (isCommitted || ticksToHoldProducer == 0 || !isLowOnSpace()) {
            unacked.dropBefore(
                    required.stream().mapToInt(ReplicaWriter::stored).min().orElseThrow());
        }
        if (isCommitted) {
            int count = required.size();
            if (count < job.replicas()) {
                LOG.info("Committed {} with {} of {} replicas; the master adds more.", this, count, job.replicas());
            }
            writer.onCommitted(
                    required.stream().map(replica -> replica.endpoint).toList());
        }
    }

    void onReplicaFailed(ReplicaWriter replica, Throwable cause) {
        Endpoint worker = replica.endpoint;
        replicas.remove(replica);
        workerFailures.incrementAndGet();
        if (!targets.hasFailed(worker)) {
            LOG.warn("Worker {} failed as a replica of {}: {}", worker, this, Failures.describe(cause));
        }
        targets.onFailure(worker, cause);
        if (RefusedException.is(cause, Reason.DENIED)) {
            writer.fail(new IOException("Dovetail worker " + worker + " refused: " + cause.getMessage(), cause));
            return;
        }
        if (RefusedException.is(cause, Reason.RELEASED)) {
            writer.fail(new IOException("Dovetail's " + this + " was released while it was being written"));
            return;
        }
        timeouts.onFailure(replica, cause);
        if (WriteTimeouts.isOutOfSpace(cause)) {
            delays.onOutOfSpace(job, worker, cause);
        }
        // A refused connection means that the process is gone, and a new one drops uncommitted partitions.
        boolean isGone = RefusedException.is(cause, Reason.UNAVAILABLE) || cause instanceof ConnectException;
        if (isGone || WriteTimeouts.isOutOfSpace(cause)) {
            disconnected.remove(worker);
        } else if (replica.isInSync()) {
            disconnected.put(worker, replica.stored());
        }
        addReplicas();
        advance();
    }

    void onLowOnSpace() {
        ticksToHoldProducer = TICKS_TO_FIND_SPACE;
        leaveDepartingWorkers();
        addReplicas();
    }

    private void addReplicas() {
        if (ended) {
            return;
        }
        if (replicaInSync() == null && unacked.start() > 0) {
            reconnect();
            return;
        }
        long backoffMillis = stayingReplicasInSync() > 0 ? BACKOFF_WITH_REPLICA_MILLIS : BACKOFF_WITHOUT_REPLICA_MILLIS;
        while (count(ReplicaWriter::stays) < job.replicas()) {
            Endpoint worker = targets.next(inUse(), backoffMillis).orElse(null);
            if (worker == null) {
                return;
            }
            // The producer waits only for a replica that has not failed yet, and needs no catch-up or is urgent.
            add(worker, (unacked.start() == 0 || isLowOnSpace()) && !targets.hasFailed(worker));
        }
    }

    private long stayingReplicasInSync() {
        return count(replica -> replica.stays() && replica.blocksProducer() && replica.isInSync());
    }

    private long count(Predicate<ReplicaWriter> condition) {
        return replicas.stream().filter(condition).count();
    }

    /**
     * Discards a replica that must move once its replacement is in sync. If its worker restarts, any other replica is
     * enough, since a restart cannot wait and loses the unfinished replica anyway.
     */
    private void leaveDepartingWorkers() {
        for (ReplicaWriter replica : List.copyOf(replicas)) {
            if (!replica.stays()) {
                String problem = replica.isLowOnSpace() ? replica.whyLowOnSpace() : "it is leaving";
                targets.onFailure(replica.endpoint, new IOException(problem));
                int needed = replica.workerState() == WorkerState.RESTARTING ? 1 : job.replicas();
                if (stayingReplicasInSync() >= needed && replica.discard()) {
                    replicas.remove(replica);
                    disconnected.remove(replica.endpoint);
                }
            }
        }
    }

    private void reconnect() {
        disconnected.values().removeIf(stored -> stored < unacked.start());
        if (disconnected.isEmpty()) {
            writer.fail(timeouts.lostReplicas());
            return;
        }
        for (Endpoint worker : disconnected.keySet()) {
            if (!inUse().contains(worker) && targets.isBackoffOver(worker, BACKOFF_WITHOUT_REPLICA_MILLIS)) {
                add(worker, false);
            }
        }
    }

    private Set<Endpoint> inUse() {
        return replicas.stream().map(replica -> replica.endpoint).collect(Collectors.toSet());
    }

    private void add(Endpoint worker, boolean blocksProducer) {
        ReplicaWriter replica = new ReplicaWriter(this, worker, blocksProducer);
        replicas.add(replica);
        everUsed.add(worker);
        long knownBytes = Math.max(copiedBytes, unacked.bytes());
        long bytesToCopy = Math.max(copiedBytes, unacked.bytesBeforeStart());
        int mergeGroup = allowsEarlyMerge ? targets.mergeGroupOn(worker) : Open.NO_MERGE_GROUP;
        replica.start(new Open(job.epoch(), job.leaseMillis(), spec, knownBytes, bytesToCopy, mergeGroup));
    }

    @Override
    public String toString() {
        return Ids.describePartition(job.epoch(), spec.number());
    }
}
