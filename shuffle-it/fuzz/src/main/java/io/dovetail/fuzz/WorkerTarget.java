package io.dovetail.fuzz;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.block.Block;
import io.dovetail.api.wire.HistoryMessages.ControlRequest;
import io.dovetail.api.wire.Message;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.history.JobHistoryHandler;
import io.dovetail.worker.server.ControlRequestHandler;
import io.dovetail.worker.server.WorkerContext;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A tenant's side of a conversation, played to a real session, store and job history that hold another's data too. */
final class WorkerTarget implements Target {
    @Override
    public List<byte[]> seeds() throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        try (Rig rig = new Rig()) {
            rig.start();
            Recording requests = new Recording(rig.loop);
            rig.toWorker = requests;
            IntStream.range(0, 2).forEach(new Tasks(rig, Rig.EPOCH)::write);
            List<Step> writes = requests.steps();
            seeds.add(Step.join(Samples.clientsHandshake()));
            for (List<Step> then : Samples.requests()) {
                seeds.add(
                        Step.join(Stream.concat(writes.stream(), then.stream()).toList()));
            }
            ClientTarget.converse(rig, () -> rig.loop.run(500));
            seeds.add(Step.join(requests.steps()));
        }
        return seeds;
    }

    @Override
    public void run(byte[] input) throws IOException {
        try (Rig rig = new Rig();
                JobHistoryHandler history = keepHistory(rig, rig.start())) {
            Tasks bystander = new Tasks(rig, Samples.OTHERS_EPOCH);
            bystander.write(2);
            List<Puppet> puppets = new ArrayList<>(List.of(new Puppet(rig, Rig.TENANT)));

            Step.play(
                    input,
                    rig.loop,
                    () -> puppets.get(puppets.size() - 1).socket,
                    real -> puppets.add(new Puppet(rig, real ? Rig.TENANT : null)));

            Target.check(
                    puppets.stream()
                            .flatMap(puppet -> puppet.heard.stream())
                            .noneMatch(frame -> frame.type() == Step.BLOCKS
                                    && Block.isSound(Unpooled.wrappedBuffer(frame.body()), 0, Samples.OTHERS_EPOCH)),
                    "A tenant got another's blocks");
            Target.check(bystander.readsBackPartition2(), "A tenant harmed another's partition");
            Target.check(history.addresses().all().isEmpty(), "The worker believes an address that leads nowhere");
            Tasks.checkWorkerServes(rig, input);
        }
    }

    /** Each answer is awaited, so that the history's own threads do not decide the order of events. */
    private static JobHistoryHandler keepHistory(Rig rig, WorkerContext service) {
        WorkerConfig config = WorkerConfig.builder().dirs(List.of(rig.folder)).build();
        JobHistoryHandler history =
                new JobHistoryHandler(service, config, rig.newStoppedClient(), InstantSource.fixed(Instant.EPOCH));
        service.extendWith(new ControlRequestHandler() {
            @Override
            public void onCommitted(long epoch, PartitionSpec spec, long[] sizes) {
                history.onCommitted(epoch, spec, sizes);
            }

            @Override
            public CompletableFuture<? extends Message> answer(Principal asker, ControlRequest inquiry) {
                CompletableFuture<? extends Message> answer = history.answer(asker, inquiry);
                answer.handle((message, failure) -> true).join();
                return answer;
            }
        });
        return history;
    }
}
