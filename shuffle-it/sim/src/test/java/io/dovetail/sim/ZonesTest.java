package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.WorkerLocation;
import io.dovetail.master.core.model.JobSnapshot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Zones and advertised addresses. */
class ZonesTest extends DirectedTest {
    private final Map<SimWorker, String> zones = new HashMap<>();

    private void startInZones(String letters, int replicas) {
        for (int i = 0; i < letters.length(); i++) {
            SimWorker worker = cluster.addWorker();
            zones.put(worker, letters.substring(i, i + 1));
            worker.stateZone(zones.get(worker));
        }
        start(0, replicas);
    }

    private long zonesOf(Output output) {
        return cluster.holders(output).stream().map(zones::get).distinct().count();
    }

    @ParameterizedTest
    @CsvSource({"aaaaaaab, 2", "aaaabbbb, 2", "aaabbbccc, 3"})
    void replicasGoToDifferentZones(String letters, int replicas) {
        startInZones(letters, replicas);

        assertThat(write(12)).allMatch(output -> zonesOf(output) == replicas);
    }

    @Test
    void inOneZoneAllReplicasAreStillMade() {
        startInZones("aaa", 2);

        assertThat(write(6)).allMatch(output -> cluster.holders(output).size() == 2);
    }

    @Test
    void aLostReplicaIsMadeAgainInAnotherZoneThanTheOneThatIsLeft() {
        startInZones("aaabbb", 2);
        List<Output> outputs = write(18);

        workers.get(0).kill();
        awaitReplicas(outputs, 2);

        assertThat(outputs).allMatch(output -> zonesOf(output) == 2);
    }

    @Test
    void aWriterReplacesAReplicaInAnotherZoneThanTheOneThatIsLeft() {
        startInZones("aaabbb", 2);
        List<Output> outputs =
                Stream.generate(() -> place(Output.Shape.SMALL)).limit(18).toList();
        master.process.freeze();
        workers.get(0).kill();

        outputs.forEach(output -> cluster.startWriting(output, 1).awaitSuccess());

        assertThat(outputs).allMatch(output -> zonesOf(output) == 2);
        master.process.thaw();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "b"})
    void aReaderKeepsToItsZoneWhileThatHasAReplica(String zone) {
        startInZones("aabb", 2);
        List<Output> outputs = write(8);
        cluster.putTaskManagersIn(zone);

        assertReadable(outputs);
        assertThat(workers).allMatch(worker -> (worker.stats().bytesRead() > 0) == zone.equals(zones.get(worker)));

        workers.stream().filter(worker -> zone.equals(zones.get(worker))).forEach(SimWorker::kill);
        assertReadable(outputs);
    }

    private Endpoint advertise(SimWorker worker, String name, String ip) {
        Endpoint outside = new Endpoint(name, ip, 9_000);
        cluster.network.forward(outside, worker.address());
        String host = name.equals(SimNetwork.NAME) ? ip : name;
        worker.setLocation(new WorkerLocation("", Optional.of(new WorkerAddress(host, outside.port()))));
        return outside;
    }

    @Test
    void tasksAndPeersGetTheAdvertisedAddressAndSoDoThoseOfTheNextMaster() {
        SimWorker first = cluster.addWorker();
        Endpoint byName = advertise(first, "first.example", "192.0.2.1");
        cluster.network.addName(byName);
        start(0, 2);
        List<Output> outputs = write(2);
        Endpoint byAddress = advertise(cluster.addWorker(), SimNetwork.NAME, "192.0.2.2");
        awaitReplicas(outputs, 2);
        assertThat(first.process().dialled).containsExactly(byAddress);

        JobSnapshot jobSnapshot = master.snapshot();
        master.kill();
        master = cluster.startMaster(2);
        master.adopt(jobSnapshot);
        assertThat(master.recover(outputs, MINUTE)).hasSize(2);
        assertReadable(outputs);
        assertReadable(write(2));

        assertThat(taskManager.dialled).containsExactlyInAnyOrder(byName, byAddress);
        assertThat(master.process.dialled).doesNotContain(byName, byAddress);
    }

    @Test
    void aWorkerGetsNoPartitionsUntilTheNameThatItAdvertisesResolves() {
        SimWorker worker = cluster.addWorker();
        Endpoint outside = advertise(worker, "late.example", "192.0.2.1");
        start(1, 1);
        assertThat(write(4)).noneMatch(worker::has);

        cluster.network.addName(outside);
        clock.run(10 * SECOND);

        assertThat(write(4)).anyMatch(worker::has);
    }
}
