package io.dovetail.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.master.DovetailShuffleDescriptor;
import io.dovetail.master.core.config.DovetailOptions;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.io.network.partition.consumer.BufferOrEvent;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ZonesTest {
    /** The workers listen on 127.0.0.1, which is also where the name that they advertise leads. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aTaskManagerReadsFromTheAdvertisedAddressInItsZone(int own, @TempDir Path directory) throws Exception {
        Iterator<String> zones = List.of("zone-0", "zone-1").iterator();
        try (PluginRig rig = new PluginRig(
                directory,
                2,
                64,
                worker -> worker.with(c -> c.zone = zones.next())
                        .with(c -> c.advertise = Optional.of(new WorkerAddress("localhost", 0))),
                Map.of(DovetailOptions.REPLICAS, "2", DovetailOptions.ZONE, "zone-" + own))) {
            PluginRig.Producer producer = rig.produce(0, 4);
            for (int subpartition = 0; subpartition < 4; subpartition++) {
                producer.writer().emitRecord(ByteBuffer.allocate(100), subpartition);
            }
            producer.writer().finish();
            assertThat(((DovetailShuffleDescriptor) producer.descriptor()).planned())
                    .extracting(Endpoint::name)
                    .containsExactly("localhost", "localhost");

            for (int subpartition = 0; subpartition < 4; subpartition++) {
                IndexedInputGate gate = rig.consume(
                        ExecutionAttemptID.randomId(), List.of(producer.descriptor()), subpartition, subpartition);
                while (!gate.isFinished()) {
                    gate.getNext()
                            .filter(BufferOrEvent::isBuffer)
                            .ifPresent(next -> next.getBuffer().recycleBuffer());
                }
                gate.close();
            }

            assertThat(rig.workers.get(own).stats().bytesRead()).isPositive();
            assertThat(rig.workers.get(1 - own).stats().bytesRead()).isZero();
            producer.writer().close();
        }
    }
}
