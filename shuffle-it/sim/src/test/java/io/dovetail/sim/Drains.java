package io.dovetail.sim;

import io.dovetail.api.wire.WorkerState;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Plays an operator who replaces workers. A drain justifies no failure. */
final class Drains {
    private final SimCluster cluster;
    private final Clock clock;
    private final EventLog eventLog;
    private final FailureOracle oracle;
    private final Set<SimWorker> leavers = new HashSet<>();

    Drains(SimCluster cluster, EventLog eventLog, FailureOracle oracle) {
        this.cluster = cluster;
        this.clock = cluster.clock;
        this.eventLog = eventLog;
        this.oracle = oracle;
    }

    boolean areOver() {
        return leavers.isEmpty();
    }

    void startOne() {
        SimWorker worker = clock.pick(cluster.workers);
        if (!leavers.add(worker)) {
            return;
        }

        SimWorker replacement = cluster.addWorker();
        eventLog.record("drains", worker + ", for " + replacement);
        worker.drain();
        clock.after(0, oracle::sample);
        if (clock.oneIn(4)) {
            clock.after(clock.between(0, clock.pick(List.of(50, 8_000))), () -> {
                eventLog.record("cancelled drains", worker);
                oracle.sample();
                worker.cancelDrain();
            });
        }
        watch(worker);
    }

    private void watch(SimWorker worker) {
        clock.after(10 * Clock.SECOND, () -> {
            WorkerState state = worker.progress().state();
            if (!cluster.workers.contains(worker) || (state == WorkerState.SERVING && worker.isUp())) {
                leavers.remove(worker);
                return;
            }
            if (state == WorkerState.DRAINED) {
                onDrained(worker);
            }
            watch(worker);
        });
    }

    private void onDrained(SimWorker worker) {
        oracle.sample();
        if (clock.oneIn(4)) {
            eventLog.record("drained workers put back", worker);
            if (!worker.isUp()) {
                worker.start();
            }
            worker.cancelDrain();
        } else {
            eventLog.record("drained workers removed", worker);
            worker.vanish();
            cluster.retire(worker);
        }
    }
}
