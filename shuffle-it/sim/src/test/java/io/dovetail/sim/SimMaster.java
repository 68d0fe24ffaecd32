package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Longs;
import io.dovetail.api.auth.Principal.NewEpoch;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.ShuffleCoordinator;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.JobSnapshot;
import io.dovetail.master.core.model.LostPartition;
import io.dovetail.master.core.model.RecoveredPartition;
import io.dovetail.master.core.model.WorkerObserver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** The real master in a process of its own, with one registered job. */
final class SimMaster {
    /** One announcement of lost partitions, each of which would cost Flink a failover. */
    record Loss(long time, List<byte[]> names) {
        boolean includes(Output output) {
            return names.stream().anyMatch(output::isNamed);
        }
    }

    final SimProcess process;
    final JobCoordinator job;
    final List<Loss> losses = new ArrayList<>();
    final List<LostPartition> lostPartitions = new ArrayList<>();
    final List<Delay> delays = new ArrayList<>();

    /** Called from an event of its own, so that no future swallows its assertions. */
    Consumer<Loss> onLoss = loss -> {};

    /** The width of the results that it places. */
    int producers = 4;

    boolean schedulerIsOutOfReach;

    private final Clock clock;
    private final SimNetwork network;
    private final ShuffleCoordinator master;
    private final JobSettings settings;
    private int idleJobs;

    SimMaster(Clock clock, SimNetwork network, JobSettings settings) {
        this.clock = clock;
        this.network = network;
        this.settings = settings;
        process = new SimProcess(clock);
        master = new ShuffleCoordinator(
                new ShuffleClient(network.seenFrom(process), new MemoryBudget(0, 1)), network.seeds());
        master.start();
        job = master.register(new NewEpoch(clock.random().nextLong(), 0), settings, this::announce);
        job.observe(new WorkerObserver() {
            @Override
            public void onDelay(Delay delay) {
                delays.add(delay);
            }
        });
    }

    private CompletableFuture<?> announce(List<LostPartition> lost) {
        List<byte[]> names = lost.stream().map(LostPartition::name).toList();
        lostPartitions.addAll(lost);
        CompletableFuture<Void> untracked = new CompletableFuture<>();
        clock.after(clock.between(0, 20), () -> {
            if (!process.isDead()) {
                Loss loss = new Loss(clock.now(), names);
                losses.add(loss);
                onLoss.accept(loss);
                if (schedulerIsOutOfReach) {
                    untracked.completeExceptionally(new IOException("no main thread"));
                }
                untracked.complete(null);
            }
        });
        return untracked;
    }

    CompletableFuture<Output> place(Output.Shape shape) {
        return place(new Object(), shape);
    }

    /** Places a further attempt of the producer. */
    CompletableFuture<Output> place(Object producer, Output.Shape shape) {
        byte[] name = Longs.toByteArray(clock.random().nextLong());
        return job.place(producer, () -> name, producers).thenApply(placed -> new Output(clock, placed, shape));
    }

    /** Places an attempt of a job that may fall back. */
    CompletableFuture<Output> placeOrDecline(Object producer, Output.Shape shape) {
        byte[] name = Longs.toByteArray(clock.random().nextLong());
        return job.placeOrDecline(producer, () -> name, producers)
                .thenApply(placed -> new Output(clock, placed, shape));
    }

    /** Registers further jobs that lease workers and write nothing, which makes each renewal a large message. */
    void addIdleJobs(int count) {
        for (; idleJobs < count; idleJobs++) {
            master.register(
                            new NewEpoch(clock.random().nextLong(), 0),
                            settings,
                            names -> CompletableFuture.completedFuture(null))
                    .place(idleJobs, () -> new byte[0], producers);
        }
    }

    void release(Output output) {
        master.release(output.epoch(), output.placed.fencingToken(), output.number());
    }

    /** Takes over from a snapshot, as it would come out of Flink's store. */
    void adopt(JobSnapshot jobSnapshot) {
        job.adopt(SimDisk.unchecked(() -> JobSnapshot.decode(jobSnapshot.encode())), clock.now());
    }

    JobSnapshot snapshot() {
        return clock.await("a snapshot", Clock.MINUTE, job.snapshot());
    }

    /** Returns the outputs that were found, which now are where this master says. */
    List<Output> recover(List<Output> needed, long timeoutMillis) {
        List<byte[]> names = needed.stream().map(output -> output.placed.name()).toList();
        List<Output> found = new ArrayList<>();
        for (RecoveredPartition each :
                clock.await("recovery", timeoutMillis + 2 * Clock.MINUTE, job.recover(names, timeoutMillis))) {
            Output output = needed.stream()
                    .filter(candidate -> candidate.isNamed(each.partition().name()))
                    .findAny()
                    .orElseThrow();
            assertThat(each.sizes()).as("the sizes of %s", output).isEqualTo(output.sizes);
            output.placed = each.partition();
            found.add(output);
        }
        return found;
    }

    void kill() {
        network.socketsOf(process).forEach(SimSocket::reset);
        process.die(0);
    }
}
