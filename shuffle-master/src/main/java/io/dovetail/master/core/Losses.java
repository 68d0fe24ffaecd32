package io.dovetail.master.core;

import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the partitions of a ledger that no worker has any more. Reports are of different moments, so a partition that
 * moved can be in none of them; it counts as lost only when a fresh report of every reachable worker lacks it too.
 */
final class Losses {
    private final Ledger ledger;
    private final Fleet fleet;
    private final RoaringBitmap announced = new RoaringBitmap();
    private RoaringBitmap suspects = new RoaringBitmap();
    private long suspectedAt;

    Losses(Ledger ledger, Fleet fleet) {
        this.ledger = ledger;
        this.fleet = fleet;
    }

    /** Returns each lost partition once. */
    RoaringBitmap review() {
        RoaringBitmap missing = missing();
        suspects.and(missing);
        if (suspects.isEmpty() && !missing.isEmpty()) {
            suspects = missing;
            suspectedAt = fleet.now();
            fleet.members().forEach(worker -> worker.syncBy(suspectedAt + 1));
        } else if (!suspects.isEmpty() && allHaveReportedSince(suspectedAt)) {
            // All that is missing now goes together, if need be after one more round: each batch costs a failover.
            if (!suspects.equals(missing)) {
                suspects = new RoaringBitmap();
                return review();
            }
            announced.or(missing);
            suspects = new RoaringBitmap();
            return missing;
        }
        return new RoaringBitmap();
    }

    private RoaringBitmap missing() {
        RoaringBitmap expected = ledger.everCommitted().clone();
        RoaringBitmap safe = new RoaringBitmap();
        ledger.tenancies().forEach((worker, tenancy) -> {
            // What a silent worker was about to commit, it may have. An unfinished copy of a partition that was
            // committed elsewhere is a leftover, and must not put off the verdict.
            RoaringBitmap held = RoaringBitmap.or(tenancy.writing, tenancy.planned);
            held.andNot(ledger.everCommitted());
            held.or(tenancy.committed);
            (ledger.countsOn(worker) ? safe : expected).or(held);
        });
        announced.and(ledger.live());
        expected.and(ledger.live());
        expected.andNot(safe);
        expected.andNot(announced);
        return expected;
    }

    private boolean allHaveReportedSince(long time) {
        return fleet.members().stream().filter(Member::isReachable).allMatch(worker -> {
            Tenancy tenancy = ledger.tenancies().get(worker);
            return (tenancy == null ? worker.heardAt : tenancy.reportedAt) > time;
        });
    }
}
