package io.dovetail.sim;

import com.google.common.collect.Iterables;
import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import io.dovetail.api.Endpoint;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.sim.rig.Rig;
import java.nio.file.FileSystem;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Workers, masters and TaskManagers' clients on one clock. Closing it checks that nothing has leaked. */
final class SimCluster implements AutoCloseable {
    static final long WAIT_MILLIS = 30 * Clock.SECOND;

    private record TaskManager(SimProcess process, ShuffleClient client, long memoryBytes) {}

    final Clock clock;
    final SimNetwork network;
    final List<SimWorker> workers = new ArrayList<>();

    long leaseMillis = 10 * Clock.MINUTE;
    boolean backsUp;

    /** Null unless {@link #addBucket} was called. */
    SimBucket bucket;

    /** Applies to the disks that are added later. */
    long diskLimitBytes = Long.MAX_VALUE;

    private final FileSystem files = Jimfs.newFileSystem(
            Configuration.unix().toBuilder().setBlockSize(2048).build());
    private final long buffersAtStart = Rig.pooledBuffers();
    private final List<TaskManager> taskManagers = new ArrayList<>();
    private final List<SimMaster> masters = new ArrayList<>();
    private final List<Task> tasks = new ArrayList<>();
    private int disks;

    SimCluster(long seed) {
        clock = new Clock(seed);
        network = new SimNetwork(clock);
    }

    /** Puts a bucket behind the workers that are added later. */
    SimBucket addBucket() {
        bucket = new SimBucket(clock);
        return bucket;
    }

    SimWorker addWorker(Endpoint address, int directories) {
        return add(
                address,
                Stream.generate(this::newDisk).limit(directories).toList(),
                clock.random().nextLong());
    }

    /** Starts a worker from a copy of another's data directory: as it is now, or as it was before it had data. */
    SimWorker addTwinOf(SimWorker original, boolean withData) {
        SimDisk disk = newDisk();
        if (withData) {
            disk.copyFrom(original.disks.get(0));
        }
        return add(network.newHost(), List.of(disk), original.id());
    }

    private SimDisk newDisk() {
        SimDisk disk = new SimDisk(clock, files.getPath("/disk" + disks++));
        disk.limitBytes = diskLimitBytes;
        return disk;
    }

    private SimWorker add(Endpoint address, List<SimDisk> own, long id) {
        SimWorker worker = new SimWorker(clock, network, bucket, address, own, id);
        workers.add(worker);
        return worker;
    }

    SimWorker addWorker() {
        return addWorker(network.newHost(), 1);
    }

    /** Forgets a dead worker and its disks for good. */
    void retire(SimWorker worker) {
        workers.remove(worker);
        network.unlist(worker.address());
    }

    SimProcess addTaskManager(long memoryBytes) {
        SimProcess process = new SimProcess(clock);
        ShuffleClient client = new ShuffleClient(network.seenFrom(process), new MemoryBudget(memoryBytes, 2));
        taskManagers.add(new TaskManager(process, client, memoryBytes));
        return process;
    }

    void putTaskManagersIn(String zone) {
        taskManagers.forEach(taskManager -> taskManager.client.preferZone(zone));
    }

    SimProcess anyTaskManager() {
        return clock.pick(taskManagers).process;
    }

    List<SimProcess> taskManagers() {
        return taskManagers.stream().map(TaskManager::process).toList();
    }

    SimMaster latestMaster() {
        return Iterables.getLast(masters);
    }

    /** Of all tasks so far, what they have committed. */
    List<Output> committed() {
        return tasks.stream()
                .filter(task -> task instanceof WritingTask && task.hasEnded() && task.failure() == null)
                .map(task -> ((WritingTask) task).output)
                .toList();
    }

    SimMaster startMaster(int replicas) {
        JobSettings settings = new JobSettings(replicas, Codec.NONE, leaseMillis, WAIT_MILLIS, backsUp);
        SimMaster master = new SimMaster(clock, network, settings);
        masters.add(master);
        return master;
    }

    WritingTask startWriting(Output output, long result) {
        return track(new WritingTask(clock, clock.pick(taskManagers).client, output, result));
    }

    ReadingTask startReading(List<Output> inputs, int first, int last) {
        return track(new ReadingTask(clock, clock.pick(taskManagers).client, inputs, first, last));
    }

    ReadingTask startReadingEarly(List<Output> inputs, PartitionReader.Producers producers) {
        return track(new ReadingTask(
                clock, clock.pick(taskManagers).client, inputs, 0, Output.SUBPARTITIONS - 1, producers));
    }

    ReadingTask startReadingOn(SimProcess taskManager, List<Output> inputs) {
        ShuffleClient client = taskManagers.get(taskManagers().indexOf(taskManager)).client;
        return track(new ReadingTask(clock, client, inputs, 0, Output.SUBPARTITIONS - 1));
    }

    private <T extends Task> T track(T task) {
        tasks.add(task);
        return task;
    }

    /** The running workers that have committed this output. */
    List<SimWorker> holders(Output output) {
        return workers.stream()
                .filter(worker -> worker.isUp() && worker.has(output))
                .toList();
    }

    /** Ends all tasks and masters. Once the leases have run out, nobody may hold anything. */
    @Override
    public void close() {
        tasks.forEach(Task::cancel);
        masters.forEach(SimMaster::kill);
        if (bucket != null) {
            bucket.heal();
        }
        for (SimWorker worker : workers) {
            worker.disks.forEach(SimDisk::heal);
            worker.process().thaw();
            if (!worker.isUp()) {
                worker.start();
            }
        }
        // An epoch whose journal has lost its lease is kept for the default time.
        long deadline = clock.now() + Math.max(leaseMillis, 10 * Clock.MINUTE) + 2 * Clock.MINUTE;
        // A sweep may notice an object only after five minutes, and its lease starts then.
        deadline += bucket == null ? 0 : 12 * Clock.MINUTE;
        while (!leftover().isEmpty()) {
            if (clock.now() > deadline) {
                throw new AssertionError("Leaked: " + leftover());
            }
            clock.run(3 * Clock.SECOND);
        }
        SimDisk.unchecked(() -> {
            files.close();
            return null;
        });
    }

    private String leftover() {
        for (SimWorker worker : workers) {
            String leftover = worker.leftover();
            if (!leftover.isEmpty()) {
                return "worker " + worker + " holds " + leftover;
            }
        }
        if (taskManagers.stream().anyMatch(each -> each.client.memory().freeBytes() != each.memoryBytes)) {
            return "a TaskManager's memory budget";
        }
        if (bucket != null && !bucket.keys().isEmpty()) {
            return "the bucket holds " + bucket.keys();
        }
        long buffers = Rig.pooledBuffers() - buffersAtStart;
        return buffers > 0 ? buffers + " buffers" : "";
    }
}
