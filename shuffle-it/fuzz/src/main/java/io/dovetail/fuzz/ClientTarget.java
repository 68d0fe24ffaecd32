package io.dovetail.fuzz;

import io.dovetail.api.Failures;
import io.dovetail.api.auth.Principal.NewEpoch;
import io.dovetail.api.block.Codec;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.ShuffleCoordinator;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.JobSnapshot;
import io.dovetail.sim.rig.Frame;
import io.dovetail.sim.rig.LogOracle;
import io.dovetail.sim.rig.Rig;
import io.dovetail.sim.rig.Tasks;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Plays the input as the worker's side of a conversation with a real reader, writer and recovering master. */
final class ClientTarget implements Target {
    /** The lease is short, since a recovery that reaches no worker lasts as long as the lease. */
    private static final JobSettings SETTINGS =
            new JobSettings(1, Codec.LZ4, 10 * Tasks.WAIT_MILLIS, Tasks.WAIT_MILLIS, false);

    @Override
    public List<byte[]> seeds() throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        for (int stored = 0; stored <= 2; stored++) {
            try (Rig rig = new Rig()) {
                rig.start();
                IntStream.range(0, stored).forEach(new Tasks(rig, Rig.EPOCH)::write);
                Recording answers = new Recording(rig.clock);
                rig.toClient = answers;
                converse(rig, () -> rig.clock.run(500));
                seeds.add(Step.join(answers.steps()));
            }
        }
        seeds.add(Step.join(Samples.workersHandshake()));
        for (WorkerState state : WorkerState.values()) {
            seeds.add(Step.join(List.of(Step.of(0, new WorkerStateChanged(state, 2_000)), Step.of(Step.WAIT, 10))));
        }
        Samples.answers().forEach(answer -> seeds.add(Step.join(List.of(Step.of(1, answer)))));
        return seeds;
    }

    @Override
    public void run(byte[] input) throws IOException {
        try (Rig rig = new Rig()) {
            rig.start();
            // The real worker only makes handshakes.
            Predicate<Frame> handshake = frame -> frame.stream() == Protocol.CONNECTION_STREAM;
            rig.toWorker = handshake;
            rig.toClient = input.length > 0 && input[0] == (byte) Step.GREET ? frame -> false : handshake;
            converse(rig, () -> Step.play(input, rig.clock, rig::lastClientEnd, real -> {}));
        }
    }

    /** Starts every kind of client, lets {@code meanwhile} answer them, and checks how they end without a worker. */
    static void converse(Rig rig, Runnable meanwhile) {
        Tasks tasks = new Tasks(rig, Rig.EPOCH);
        ShuffleCoordinator master = new ShuffleCoordinator(tasks.client, Tasks.WORKERS);
        master.start();
        JobCoordinator job = master.register(
                new NewEpoch(Rig.EPOCH + 1, 0), SETTINGS, lost -> CompletableFuture.completedFuture(lost));
        job.adopt(new JobSnapshot(0, List.of(Rig.EPOCH), Map.of(1L, Rig.WORKER), Map.of()), 1);
        List<CompletableFuture<?>> outcomes = List.of(
                tasks.startReading(0, 1),
                tasks.startWriting(2),
                job.place(9, () -> Tasks.nameOf(9), 1),
                job.recover(List.of(Tasks.nameOf(0), Tasks.nameOf(1)), 1_000));
        tasks.client.connect(
                Rig.WORKER, connection -> connection.closed().thenAccept(ClientTarget::checkDeclared), failure -> {});
        rig.clock.run(0);

        meanwhile.run();

        rig.cutOff();
        rig.await("the clients to end", () -> outcomes.stream().allMatch(CompletableFuture::isDone));
        master.stop();
        rig.clock.run(0);
        outcomes.forEach(outcome -> outcome.whenComplete((value, failure) -> checkDeclared(failure)));
        Rig.checkMemoryIsBack(tasks.client);
    }

    private static void checkDeclared(@Nullable Throwable failure) {
        if (failure != null && !(Failures.unwrap(failure) instanceof IOException)) {
            LogOracle.report("A client failed in a way that it does not declare", failure);
        }
    }
}
