package io.dovetail.sim;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** The bucket's part in {@link FailureOracle}. It goes by what is really in the bucket, and by the bucket's faults. */
final class BucketOracle {
    /** A master that is in touch with a worker has its report within this time. */
    private static final long REPORT_MILLIS = 5_000;

    /** Workers that look for a partition list the bucket within this time. */
    private static final long LISTING_MILLIS = 20_000;

    private final SimCluster cluster;
    private final Clock clock;
    private final Outages out = new Outages();
    private final Outages troubled = new Outages();

    /** When each partition was first whole in the bucket. */
    private final Map<Output, Long> uploadedAt = new HashMap<>();

    /** Since when a worker that is in touch with the master has known of each. */
    private final Table<Output, SimWorker, Long> knownSince = HashBasedTable.create();

    private final Set<Output> reported = new HashSet<>();

    BucketOracle(SimCluster cluster) {
        this.cluster = cluster;
        this.clock = cluster.clock;
    }

    void sample(Collection<Output> outputs, Predicate<SimWorker> isInTouch) {
        if (cluster.bucket == null) {
            return;
        }
        long now = clock.now();
        out.sample(now, cluster.bucket.isOut());
        troubled.sample(now, cluster.bucket.isTroubled());
        for (Output output : outputs) {
            if (!uploadedAt.containsKey(output) && cluster.bucket.has(output)) {
                uploadedAt.put(output, now);
            }
            if (wasUploaded(output) && !reported.contains(output)) {
                cluster.workers.forEach(worker -> sampleKnowledge(output, worker, isInTouch.test(worker)));
            }
        }
    }

    private void sampleKnowledge(Output output, SimWorker worker, boolean isInTouch) {
        if (!isInTouch || !worker.knowsUploadOf(output)) {
            knownSince.remove(output, worker);
        } else if (clock.now() - knownSince.row(output).computeIfAbsent(worker, key -> clock.now()) >= REPORT_MILLIS) {
            reported.add(output);
        }
    }

    /** A new master has heard nothing yet. */
    void onFailover() {
        reported.clear();
        knownSince.clear();
    }

    String describe(Output output) {
        return wasUploaded(output)
                ? ", uploaded at " + uploadedAt.get(output) + (reported.contains(output) ? " ms and reported" : " ms")
                : "";
    }

    boolean wasUploaded(Output output) {
        return uploadedAt.containsKey(output);
    }

    /** An outage never costs a partition of whose upload the master has heard. */
    boolean justifiesLoss(Output output, boolean wereAllWorkersTroubled) {
        boolean couldBeListed = clock.now() - uploadedAt.get(output) >= LISTING_MILLIS
                && !out.lasted(0, clock.now() - SimCluster.WAIT_MILLIS - LISTING_MILLIS)
                && !wereAllWorkersTroubled;
        return hasDamaged(output) || !(reported.contains(output) || couldBeListed);
    }

    boolean hasDamaged(Output output) {
        return cluster.bucket != null && cluster.bucket.hasDamaged(output);
    }

    /** Whether the bucket has been out for this long, at {@code since} or later. */
    boolean wasOut(long millis, long since) {
        return out.lasted(millis, since);
    }

    boolean wasTroubled(long since) {
        return troubled.lasted(0, since);
    }
}
