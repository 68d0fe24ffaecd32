package io.dovetail.fuzz;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.block.Block;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.Message;
import io.dovetail.sim.rig.Checks;
import io.dovetail.sim.rig.Frame;
import io.dovetail.sim.rig.Rig;
import io.dovetail.sim.rig.ScriptedClient;
import io.dovetail.sim.rig.Tasks;
import io.dovetail.worker.history.JobHistoryHandler;
import io.dovetail.worker.history.PollHandler;
import io.dovetail.worker.history.ReleaseHandler;
import io.dovetail.worker.membership.MembershipHandler;
import io.dovetail.worker.server.ControlRequestHandler;
import io.dovetail.worker.server.WorkerContext;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plays the input as a tenant's side of a conversation with a real worker, which also holds another tenant's data. */
final class WorkerTarget implements Target {
    private static final InstantSource CLOCK = InstantSource.fixed(Instant.EPOCH);

    @Override
    public List<byte[]> seeds() throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        try (Rig rig = new Rig()) {
            rig.start();
            Recording requests = new Recording(rig.clock);
            rig.toWorker = requests;
            IntStream.range(0, 2).forEach(new Tasks(rig, Rig.EPOCH)::write);
            List<Step> writes = requests.steps();
            seeds.add(Step.join(Samples.clientsHandshake()));
            for (List<Step> then : Samples.requests()) {
                seeds.add(
                        Step.join(Stream.concat(writes.stream(), then.stream()).toList()));
            }
            ClientTarget.converse(rig, () -> rig.clock.run(500));
            seeds.add(Step.join(requests.steps()));
        }
        return seeds;
    }

    @Override
    public void run(byte[] input) throws IOException {
        try (Rig rig = new Rig()) {
            WorkerContext context = rig.start();
            ShuffleClient stopped = rig.newStoppedClient();
            try (JobHistoryHandler history = new JobHistoryHandler(
                            context, rig.directory, 50 << 20, Duration.ofHours(1), stopped.loop(), CLOCK);
                    MembershipHandler membership =
                            new MembershipHandler(rig.directory, context, stopped, true, CLOCK)) {
                Stream.of(
                                history,
                                membership,
                                new PollHandler(context, history, membership.peers(), CLOCK),
                                new ReleaseHandler(context.store(), history))
                        .forEach(handler -> rig.handlers.add(awaited(handler)));
                Tasks bystander = new Tasks(rig, Samples.OTHERS_EPOCH);
                bystander.write(2);
                List<ScriptedClient> clients = new ArrayList<>(List.of(new ScriptedClient(rig, Rig.TENANT)));

                Step.play(
                        input,
                        rig.clock,
                        () -> clients.get(clients.size() - 1).socket,
                        real -> clients.add(new ScriptedClient(rig, real ? Rig.TENANT : null)));

                Checks.check(
                        clients.stream()
                                .flatMap(client -> client.received.stream())
                                .noneMatch(frame -> frame.type() == Frame.BLOCKS
                                        && Block.isValid(
                                                Unpooled.wrappedBuffer(frame.body()), 0, Samples.OTHERS_EPOCH)),
                        "A tenant got another's blocks");
                Checks.check(bystander.readsBackPartition2(), "A tenant harmed another's partition");
                Checks.check(membership.peers().all().isEmpty(), "The worker believes an address that leads nowhere");
                Tasks.checkWorkerServes(rig, input);
            }
        }
    }

    /** Each answer is awaited, so that the handlers' own threads do not decide the order of events. */
    private static ControlRequestHandler awaited(ControlRequestHandler handler) {
        return new ControlRequestHandler() {
            @Override
            public void onCommitted(long epoch, PartitionSpec spec, long[] sizes) {
                handler.onCommitted(epoch, spec, sizes);
            }

            @Override
            public @Nullable CompletableFuture<? extends Message> answer(Principal asker, ControlRequest request) {
                CompletableFuture<? extends Message> answer = handler.answer(asker, request);
                if (answer != null) {
                    answer.handle((message, failure) -> true).join();
                }
                return answer;
            }
        };
    }
}
