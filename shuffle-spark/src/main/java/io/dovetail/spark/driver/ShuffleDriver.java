package io.dovetail.spark.driver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Engine;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.SafeText;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.EventType;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.ShuffleCoordinator;
import io.dovetail.master.core.config.ClientCredentials;
import io.dovetail.master.core.history.JobHistoryService;
import io.dovetail.master.core.history.JobRecorder;
import io.dovetail.master.core.model.LostPartition;
import io.dovetail.spark.config.SparkOptions;
import io.dovetail.spark.rpc.DovetailShuffleHandle;
import io.dovetail.spark.rpc.DriverMessages;
import io.dovetail.spark.rpc.MapAttempt;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkContext;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.shuffle.ShuffleHandle;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The shuffle master of one application. Spark has no failover for a driver, so the application has one epoch and no
 * snapshots. Thread-safe.
 */
public final class ShuffleDriver implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ShuffleDriver.class);
    private static final long FLUSH_SECONDS = 5;

    private final MapOutputs outputs;
    private final ShuffleClient client;
    private final ShuffleCoordinator master;
    private final JobHistoryService history;
    private final JobCoordinator job;
    private final JobRecorder recorder;
    private final ShuffleRegistry shuffles;
    private final LossHandler losses;
    private final ApplicationListener listener;
    private final boolean hasShuffleService;
    private volatile boolean mayHaveLocalOutputs;

    /** Returns without waiting for any worker. */
    public ShuffleDriver(SparkContext spark, SparkOptions options) {
        outputs = new MapOutputs(spark);
        ClientCredentials credentials = options.credentials();
        SocketNetwork network = new SocketNetwork("dovetail-master", options.openTls());
        client = new ShuffleClient(network, new MemoryBudget(0, 1), credentials.credentials()).forEngine(Engine.SPARK);
        master = new ShuffleCoordinator(client, options.workers());
        history = new JobHistoryService(client, master, InstantSource.system());
        job = master.register(
                credentials.principal().createEpoch(), options.job().jobSettings(), this::onLost);
        recorder = openRecord(spark, options);

        shuffles = new ShuffleRegistry(job, recorder, outputs, options);
        losses = new LossHandler(job, recorder, shuffles, outputs, options.job().fallback());
        listener = new ApplicationListener(shuffles, recorder, this::onExecutorRemoved);
        hasShuffleService = spark.conf().getBoolean("spark.shuffle.service.enabled", false);
        mayHaveLocalOutputs = options.job().fallback();

        master.start();
        history.start();
        RpcEnv rpc = spark.env().rpcEnv();
        rpc.setupEndpoint(DriverMessages.ENDPOINT, new DriverEndpoint(rpc, shuffles, losses));
        spark.addSparkListener(listener);
        LOG.info(
                "Shuffles go to the Dovetail workers at {}. Job {} has epoch {}, and the settings {}.",
                options.workers(),
                job.title(),
                Ids.format(job.epoch()),
                options.toMap());
    }

    /** Application ids repeat, so the job's id has the epoch in it. */
    private JobRecorder openRecord(SparkContext spark, SparkOptions options) {
        String applicationId = SafeText.clip(spark.applicationId(), ClusterInfo.MAX_VALUE_LENGTH);
        String jobId = Hashing.murmur3_128()
                .hashString(applicationId + "/" + job.epoch(), UTF_8)
                .toString();
        ClusterInfo cluster = ClusterInfo.of(Engine.SPARK_APPLICATION_ID, applicationId);
        JobRecorder opened =
                history.open(job, jobId, cluster, name -> ShuffleRegistry.producerOf(MapAttempt.decode(name)));
        opened.onName(spark.appName());
        opened.onSettings(options.toMap());
        return opened;
    }

    /** Returns {@code local} for a shuffle that is too wide for the workers. */
    public <K, V, C> ShuffleHandle register(ShuffleDependency<K, V, C> dependency, ShuffleHandle local) {
        outputs.remember(dependency, local.shuffleId());
        int reducers = dependency.partitioner().numPartitions();
        if (reducers > PartitionSpec.MAX_SUBPARTITIONS) {
            mayHaveLocalOutputs = true;
            recorder.begin();
            recorder.onEvent(
                    EventType.LOCAL,
                    "Shuffle " + local.shuffleId() + " stays on the executors, because it has " + reducers
                            + " reducers, and Dovetail takes up to " + PartitionSpec.MAX_SUBPARTITIONS + ".");
            return local;
        }
        // Without reducers there is nothing to store.
        return reducers == 0 ? local : new DovetailShuffleHandle<>(dependency, local, shuffles.descriptor);
    }

    public void unregister(int shuffleId) {
        shuffles.unregister(shuffleId);
    }

    private CompletableFuture<?> onLost(List<LostPartition> lost) {
        return losses.onLost(lost);
    }

    private void onExecutorRemoved(String executorId) {
        if (mayHaveLocalOutputs && !hasShuffleService) {
            losses.onExecutorRemoved(executorId);
        }
    }

    /** Releases all data, and waits a few seconds for the workers to confirm that. */
    @Override
    public void close() {
        recorder.onState(listener.endState());
        job.releaseAll();
        try {
            Uninterruptibles.getUninterruptibly(history.stop(master.stop()), FLUSH_SECONDS, SECONDS);
        } catch (TimeoutException | ExecutionException e) {
            LOG.warn(
                    "Some Dovetail workers did not confirm the last releases or the job's record; their leases will end both.");
        }
        client.close();
        losses.close();
    }
}
