package io.dovetail.sim;

import java.nio.file.Path;

/** The faults of a service with a bucket, with their lengths in seconds. {@link BucketOracle} judges what they may cost. */
enum BucketFault {
    SLOW_BUCKET(1, 20),
    THROTTLING(1, 40),
    LOST_ANSWERS(1, 20),
    ANSWERS_CUT_SHORT(1, 40),
    FLIP_IN_AN_ANSWER(1, 10),
    SHORT_BUCKET_OUTAGE(1, 20),
    LONG_BUCKET_OUTAGE(60, 240),
    HANGING_BUCKET(10, 120),
    READ_ONLY_BUCKET(10, 240),
    NO_LARGE_WRITES(10, 200),
    LOST_OBJECT(0, 0),
    FLIP_IN_AN_OBJECT(0, 0),
    TRUNCATED_OBJECT(0, 0),
    FLIP_IN_THE_CACHE(0, 0);

    private final int minSeconds;
    private final int maxSeconds;

    BucketFault(int minSeconds, int maxSeconds) {
        this.minSeconds = minSeconds;
        this.maxSeconds = maxSeconds;
    }

    long drawMillis(Clock clock) {
        return clock.between(minSeconds * Clock.SECOND, maxSeconds * Clock.SECOND);
    }

    void inject(SimCluster cluster) {
        SimBucket bucket = cluster.bucket;
        switch (this) {
            case SLOW_BUCKET -> bucket.extraLatencyMillis = cluster.clock.between(50, 1_500);
            case THROTTLING -> bucket.throttles = true;
            case LOST_ANSWERS -> bucket.losesAnswers = true;
            case ANSWERS_CUT_SHORT -> bucket.cutsAnswersShort = true;
            case FLIP_IN_AN_ANSWER -> bucket.flipsBitsOnTheWay = true;
            case SHORT_BUCKET_OUTAGE, LONG_BUCKET_OUTAGE -> bucket.isAway = true;
            case HANGING_BUCKET -> bucket.hangs = true;
            case READ_ONLY_BUCKET -> bucket.refusesWrites = true;
            case NO_LARGE_WRITES -> bucket.refusesLargeWrites = true;
            case LOST_OBJECT -> bucket.anyCommittedKey().ifPresent(bucket::lose);
            case FLIP_IN_AN_OBJECT -> bucket.anyCommittedKey().ifPresent(bucket::flipBit);
            case TRUNCATED_OBJECT -> bucket.anyCommittedKey().ifPresent(bucket::truncate);
            case FLIP_IN_THE_CACHE -> cluster.workers.forEach(worker -> damageCache(cluster.clock, worker));
        }
    }

    private static void damageCache(Clock clock, SimWorker worker) {
        for (Path file : worker.files(".chunk")) {
            if (SimDisk.size(file) > 0 && clock.oneIn(2)) {
                SimDisk.flipBit(file, clock.between(0, SimDisk.size(file) - 1), clock.between(0, 7));
            }
        }
    }
}
