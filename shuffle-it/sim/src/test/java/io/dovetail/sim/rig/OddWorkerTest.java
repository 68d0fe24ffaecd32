package io.dovetail.sim.rig;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.api.wire.WriteMessages.Reserve;
import io.dovetail.api.wire.WriteMessages.Stored;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A worker whose answers are valid, but not what a real one would send. */
@ExtendWith(CleanLog.class)
class OddWorkerTest {
    @Test
    void aCommitFreesFramesThatTheWorkerNeverConfirmed() throws IOException {
        try (Rig rig = new Rig()) {
            rig.start();
            List<Stored> replaced = new ArrayList<>();
            rig.toClient = frame -> {
                if (frame.decode().orElse(null) instanceof Stored stored && !stored.equals(new Stored(0))) {
                    replaced.add(stored);
                    rig.lastClientEnd()
                            .receive(Frame.of(frame.stream(), new Stored(0)).encode());
                    return false;
                }
                return true;
            };
            long buffers = Rig.pooledBuffers();
            Tasks tasks = new Tasks(rig, Rig.EPOCH);

            tasks.write(2);

            assertThat(replaced).as("confirmations that the writer never got").isNotEmpty();
            assertThat(Rig.pooledBuffers())
                    .as("buffers in use after the commit")
                    .isEqualTo(buffers);
            assertThat(tasks.readsBackPartition2()).isTrue();
            Rig.checkMemoryIsBack(tasks.client);
        }
    }

    @Test
    void aWriterAsksForCreditBeforeItsOpenIsAnswered() throws IOException {
        try (Rig rig = new Rig()) {
            rig.start();
            List<Class<?>> sent = new ArrayList<>();
            rig.toClient = frame -> frame.stream() == Protocol.CONNECTION_STREAM;
            rig.toWorker = frame -> {
                frame.decode().ifPresent(message -> sent.add(message.getClass()));
                return true;
            };

            CompletableFuture<Void> committed = new Tasks(rig, Rig.EPOCH).startWriting(2);
            rig.clock.run(100);

            assertThat(sent).endsWith(Open.class, Reserve.class);
            assertThat(committed).isNotDone();
        }
    }
}
