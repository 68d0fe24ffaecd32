package io.dovetail.spark.driver;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.dovetail.api.SafeText;
import io.dovetail.api.history.JobState;
import io.dovetail.master.core.history.JobRecorder;
import io.dovetail.spark.compat.ScalaTypes;
import io.dovetail.spark.compat.SparkAdapter;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.spark.FetchFailed;
import org.apache.spark.Resubmitted$;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.TaskKilled;
import org.apache.spark.scheduler.JobFailed;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.StageInfo;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Takes the names of stages, the failures of tasks and the application's end from Spark's events. Spark drops events
 * when it is overloaded, so no result depends on them.
 */
final class ApplicationListener extends SparkListener {
    /** Far more than the jobs that run at one time have. */
    private static final int MAX_STAGES = 10_000;

    private static final Pattern CANCELLED =
            Pattern.compile("(\\[SPARK_JOB_CANCELLED] )?Job \\d+ cancelled.*", Pattern.DOTALL);
    private static final int MAX_CAUSE_LENGTH = 400;

    private record Stage(String name, Optional<Integer> shuffleId) {}

    private final ShuffleRegistry shuffles;
    private final JobRecorder recorder;
    private final Consumer<String> onExecutorRemoved;
    private final Cache<Integer, Stage> stages = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(MAX_STAGES)
            .build();
    private final EndState end = new EndState();
    private volatile JobState endState = JobState.ENDED;

    ApplicationListener(ShuffleRegistry shuffles, JobRecorder recorder, Consumer<String> onExecutorRemoved) {
        this.shuffles = shuffles;
        this.recorder = recorder;
        this.onExecutorRemoved = onExecutorRemoved;
    }

    /** Spark has delivered all events by the time that it stops the shuffle manager. */
    JobState endState() {
        return endState;
    }

    @Override
    public void onJobStart(SparkListenerJobStart job) {
        end.onJobStart(job.jobId());
        ScalaTypes.<StageInfo>getSeq(job, "stageInfos").forEach(this::remember);
    }

    private Stage remember(StageInfo info) {
        Option<Object> shuffleId = info.shuffleDepId();
        Stage stage = new Stage(
                "stage " + info.stageId() + " (" + info.name() + ")",
                shuffleId.isDefined() ? Optional.of((Integer) shuffleId.get()) : Optional.empty());
        stages.put(info.stageId(), stage);
        return stage;
    }

    /** A job also lists the stages that it skips, under new ids, so only a submitted stage gives its name. */
    @Override
    public void onStageSubmitted(SparkListenerStageSubmitted submitted) {
        Stage stage = remember(submitted.stageInfo());
        stage.shuffleId.ifPresent(id -> shuffles.nameProducer(id, stage.name));
        for (int parent : ScalaTypes.<Integer>getSeq(submitted.stageInfo(), "parentIds")) {
            stageOf(parent).flatMap(Stage::shuffleId).ifPresent(id -> shuffles.nameConsumer(id, stage.name));
        }
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd task) {
        // Spark posts Resubmitted for a task that had succeeded.
        if (!(task.reason() instanceof TaskFailedReason reason) || reason instanceof Resubmitted$) {
            return;
        }
        stageOf(task.stageId()).ifPresent(stage -> {
            stage.shuffleId.ifPresent(
                    id -> shuffles.onTaskFailed(id, task.taskInfo().taskId()));
            if (!(reason instanceof TaskKilled)) {
                recorder.onTaskFailed(stage.name, causeOf(reason));
            }
        });
    }

    private static String causeOf(TaskFailedReason reason) {
        return firstLine(reason instanceof FetchFailed failed ? failed.message() : reason.toErrorString());
    }

    private static String firstLine(@Nullable String text) {
        return SafeText.clip(String.valueOf(text).lines().findFirst().orElse(""), MAX_CAUSE_LENGTH);
    }

    private Optional<Stage> stageOf(int id) {
        return Optional.ofNullable(stages.getIfPresent(id));
    }

    @Override
    public void onJobEnd(SparkListenerJobEnd job) {
        if (!(job.jobResult() instanceof JobFailed failed)) {
            end.onJobSucceeded(job.jobId());
        } else if (!CANCELLED
                .matcher(String.valueOf(failed.exception().getMessage()))
                .matches()) {
            end.onJobFailed(firstLine(failed.exception().getMessage()));
        }
    }

    @Override
    public void onExecutorRemoved(SparkListenerExecutorRemoved executor) {
        onExecutorRemoved.accept(executor.executorId());
    }

    @Override
    public void onApplicationEnd(SparkListenerApplicationEnd application) {
        end.onExit(SparkAdapter.exitCode(application));
        end.failure().ifPresent(recorder::onJobFailed);
        endState = end.state();
    }
}
