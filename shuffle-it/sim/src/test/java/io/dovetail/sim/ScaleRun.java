package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.dovetail.api.Endpoint;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.PartitionLocation;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/**
 * Runs many jobs with two replicas on light workers in three zones. The jobs start, write, and release; two workers of
 * the widest job move while it reads; then the service grows by a tenth and the jobs write again.
 */
final class ScaleRun {
    enum Mode {
        APPLICATION,
        SESSION
    }

    /** What is counted. A rate is for each second of virtual time, and all JobManagers together. */
    enum Figure {
        REPLICAS_ON_THE_FULLEST_WORKER_TO_MEAN,
        REPLICAS_ON_THE_EMPTIEST_WORKER_TO_MEAN,
        REPLICAS_ON_NEW_WORKERS_TO_MEAN,
        WORKERS_OF_ALL_JOBS,
        WORKERS_OF_THE_WIDEST_JOB,
        MASTER_CONNECTIONS,
        MASTER_CONNECTIONS_ON_THE_BUSIEST_WORKER,
        HEARTBEAT_RATE,
        HEARTBEAT_BYTE_RATE,
        BYTES_OF_THE_LARGEST_LEASE,
        HISTORY_REQUEST_RATE_WHILE_WRITING,
        HISTORY_REQUEST_BYTE_RATE_WHILE_WRITING,
        DESCRIPTOR_BYTES_FOR_A_PRODUCER,
        DESCRIPTOR_BYTES_FOR_A_CONSUMER,
        LOOKUP_RATE_OF_A_WAITING_READER,
        ADDRESSES_THAT_A_READER_DIALS
    }

    private static final long START_MILLIS = 10 * Clock.SECOND;
    private static final long WRITE_MILLIS = 12 * Clock.SECOND;
    private static final long SAMPLE_SECONDS = 4;
    private static final List<String> ZONES = List.of("eu-west-1a", "eu-west-1b", "eu-west-1c");

    final Map<Figure, Double> figures = new EnumMap<>(Figure.class);

    private final Clock clock = new Clock(1);
    private final SimNetwork network = new SimNetwork(clock);
    private final Traffic traffic = new Traffic();
    private final List<LightWorker> workers = new ArrayList<>();
    private final Map<Endpoint, LightWorker> byAddress = new HashMap<>();
    private final List<LightJob.JobManager> jobManagers = new ArrayList<>();
    private final List<LightJob> jobs = new ArrayList<>();

    /** The first job is the widest. The others' parallelism rises geometrically, from 4 to a twentieth of that. */
    ScaleRun(Mode mode, int workerCount, int jobCount, int widest) throws IOException {
        addWorkers(workerCount);
        List<Integer> widths = new ArrayList<>();
        for (int i = 1; i < jobCount; i++) {
            widths.add((int) (4 * Math.pow(widest / 80.0, i / (jobCount - 1.0))));
        }
        Collections.shuffle(widths, new Random(1));
        widths.add(0, widest);
        write(mode, widths);
        idle();
        readWhileWorkersMove();
        grow();
        assertThat(jobs).allMatch(job -> job.lostPartitions == 0);
    }

    private List<LightWorker> addWorkers(int count) {
        List<LightWorker> added = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            LightWorker worker = new LightWorker(clock, network, traffic, ZONES.get(i % ZONES.size()));
            byAddress.put(worker.address(), worker);
            added.add(worker);
        }
        workers.addAll(added);
        return added;
    }

    private void write(Mode mode, List<Integer> widths) throws IOException {
        JobSettings settings = new JobSettings(2, Codec.LZ4, 10 * Clock.MINUTE, SimCluster.WAIT_MILLIS, false);
        for (int width : widths) {
            if (mode == Mode.APPLICATION || jobManagers.isEmpty()) {
                jobManagers.add(LightJob.JobManager.start(clock, network, settings));
            }
            LightJob job = new LightJob(clock, Iterables.getLast(jobManagers), width, byAddress);
            jobs.add(job);
            job.produce(2);
            clock.run(START_MILLIS / widths.size());
        }
        clock.run(WRITE_MILLIS);
        double seconds = clock.now() / 1000.0;
        Class<?>[] history = {GetSizes.class, PutJob.class, AnnouncePeers.class};
        note(Figure.HISTORY_REQUEST_RATE_WHILE_WRITING, traffic.messages(history) / seconds);
        note(Figure.HISTORY_REQUEST_BYTE_RATE_WHILE_WRITING, traffic.bytes(history) / seconds);

        IntSummaryStatistics replicas =
                workers.stream().mapToInt(LightWorker::partitions).summaryStatistics();
        assertThat(replicas.getSum())
                .isEqualTo(4 * widths.stream().mapToLong(width -> width).sum());
        assertThat(jobs.stream().flatMap(job -> job.results.get(0).stream()).filter(this::isInOneZone))
                .isEmpty();
        note(Figure.REPLICAS_ON_THE_FULLEST_WORKER_TO_MEAN, replicas.getMax() / replicas.getAverage());
        note(Figure.REPLICAS_ON_THE_EMPTIEST_WORKER_TO_MEAN, replicas.getMin() / replicas.getAverage());
        note(
                Figure.WORKERS_OF_ALL_JOBS,
                jobs.stream().mapToInt(LightJob::workersInUse).sum());
        note(Figure.WORKERS_OF_THE_WIDEST_JOB, jobs.get(0).workersInUse());
        note(Figure.DESCRIPTOR_BYTES_FOR_A_PRODUCER, jobs.get(0).bytesForAProducer(0));
        note(Figure.DESCRIPTOR_BYTES_FOR_A_CONSUMER, jobs.get(0).bytesForAConsumer(0));
    }

    private boolean isInOneZone(PartitionLocation placed) {
        return placed.planned().stream()
                        .map(address -> byAddress.get(address).zone())
                        .distinct()
                        .count()
                < 2;
    }

    /** Releasing one of two results that were placed together leaves every other number: the worst for a bitmap. */
    private void idle() {
        int before = workers.stream().mapToInt(LightWorker::partitions).sum();
        jobs.forEach(job -> job.release(1));
        clock.run(Clock.SECOND);
        assertThat(workers.stream().mapToInt(LightWorker::partitions).sum()).isEqualTo(before / 2);
        clock.run(2 * Clock.SECOND);

        traffic.reset();
        clock.run(SAMPLE_SECONDS * Clock.SECOND);
        note(Figure.HEARTBEAT_RATE, traffic.messages(Heartbeat.class) / (double) SAMPLE_SECONDS);
        note(
                Figure.HEARTBEAT_BYTE_RATE,
                traffic.bytes(Heartbeat.class, HeartbeatResponse.class) / (double) SAMPLE_SECONDS);
        note(Figure.BYTES_OF_THE_LARGEST_LEASE, traffic.largestLeaseBytes());
        IntSummaryStatistics connections =
                workers.stream().mapToInt(LightWorker::connections).summaryStatistics();
        note(Figure.MASTER_CONNECTIONS, (double) connections.getSum());
        note(Figure.MASTER_CONNECTIONS_ON_THE_BUSIEST_WORKER, connections.getMax());
    }

    private void readWhileWorkersMove() {
        LightJob job = jobs.get(0);
        List<LightWorker> moving =
                job.results.get(0).get(0).planned().stream().map(byAddress::get).toList();
        moving.forEach(LightWorker::kill);
        SimProcess taskManager = new SimProcess(clock);
        CompletableFuture<Integer> read =
                job.consume(0, new ShuffleClient(network.seenFrom(taskManager), new MemoryBudget(16 << 20, 1)));
        clock.run(2 * Clock.SECOND);

        traffic.reset();
        clock.run(SAMPLE_SECONDS * Clock.SECOND);
        note(Figure.LOOKUP_RATE_OF_A_WAITING_READER, traffic.messages(Locate.class) / (double) SAMPLE_SECONDS);
        assertThat(read).isNotDone();

        for (LightWorker worker : moving) {
            worker.startAtNewAddress();
            byAddress.put(worker.address(), worker);
        }
        assertThat(clock.await("the reader", 20 * Clock.SECOND, read)).isEqualTo(job.parallelism);
        note(Figure.ADDRESSES_THAT_A_READER_DIALS, taskManager.dialled.size());
    }

    private void grow() {
        List<LightWorker> added = addWorkers(workers.size() / 10);
        clock.run(15 * Clock.SECOND);
        workers.forEach(worker -> worker.received = 0);
        jobs.forEach(job -> job.produce(1));
        clock.run(Clock.SECOND);
        note(Figure.REPLICAS_ON_NEW_WORKERS_TO_MEAN, meanReceived(added) / meanReceived(workers));
    }

    private static double meanReceived(List<LightWorker> some) {
        return some.stream().mapToInt(worker -> worker.received).average().orElseThrow();
    }

    private void note(Figure figure, double value) {
        figures.put(figure, value);
    }

    double get(Figure figure) {
        return figures.get(figure);
    }

    /** Stops all processes but keeps the masters' state, which is then all that {@link #dropJobManager} frees. */
    void halt() {
        jobs.forEach(job -> job.results.clear());
        jobManagers.forEach(jobManager -> jobManager.process().die(0));
        workers.forEach(LightWorker::kill);
        clock.run(2 * Clock.MINUTE);
        network.socketsOf(jobManagers.get(0).process());
    }

    /** Drops the references to the first JobManager that is left, and to its jobs. */
    void dropJobManager() {
        jobs.subList(0, jobs.size() / jobManagers.size()).clear();
        jobManagers.remove(0);
    }

    int jobManagers() {
        return jobManagers.size();
    }
}
