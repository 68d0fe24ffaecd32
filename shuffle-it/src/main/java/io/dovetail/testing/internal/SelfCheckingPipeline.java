package io.dovetail.testing.internal;

import io.dovetail.testing.internal.JobFiles.Event;
import java.io.File;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** The part of a {@link SelfCheckingJob} that runs in Flink. It calls only what Flink 1.20 and 2 have in common. */
public final class SelfCheckingPipeline {
    private SelfCheckingPipeline() {}

    /** Adds the job to an environment in this JVM, for the caller to execute. */
    public static void addTo(StreamExecutionEnvironment environment, SelfCheckingJob job) {
        addTo(environment, job.shape(), job.jobFiles());
    }

    private static void addTo(StreamExecutionEnvironment environment, Shape shape, JobFiles jobFiles) {
        TypeInformation<byte[]> bytes = PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
        DataStream<byte[]> stream = environment
                .fromSource(new NumberedSource(shape, jobFiles), WatermarkStrategy.noWatermarks(), "producer", bytes)
                .setParallelism(shape.producers());
        if (shape.relays() > 0) {
            stream = byHash(stream, Payload::number)
                    .map(new Relay(jobFiles), bytes)
                    .name("relay")
                    .setParallelism(shape.relays());
        }
        DataStream<byte[]> dealt = switch (shape.exchange()) {
            case HASH -> byHash(stream, Payload::number);
            case SKEWED -> byHash(stream, record -> Payload.number(record) % 3 == 0 ? 1 : Payload.number(record));
            case REBALANCE -> stream.rebalance();
            case RESCALE -> stream.rescale();
            case BROADCAST -> stream.broadcast();
        };
        dealt.sinkTo(new TallySink(shape, jobFiles)).name("consumer").setParallelism(shape.consumers());
    }

    // Not keyBy, which in batch mode sorts each consumer's whole input before the first record arrives.
    private static DataStream<byte[]> byHash(DataStream<byte[]> stream, KeySelector<byte[], Long> keys) {
        return stream.partitionCustom((key, channels) -> Math.floorMod(Payload.scramble(key), channels), keys);
    }

    /** The entry point for {@code flink run}, apart so that naming it needs no Flink on the class path. */
    public static final class Main {
        private Main() {}

        public static void main(String[] arguments) throws Exception {
            StreamExecutionEnvironment environment = StreamExecutionEnvironment.getExecutionEnvironment();
            Shape shape = Shape.fromArguments(List.of(arguments).subList(1, arguments.length));
            addTo(environment, shape, new JobFiles(new File(arguments[0])));
            environment.execute("self-checking job");
        }
    }

    private static final class Relay extends RichMapFunction<byte[], byte[]> {
        private static final long serialVersionUID = 1;

        private final JobFiles jobFiles;
        private transient boolean passedHold;

        Relay(JobFiles jobFiles) {
            this.jobFiles = jobFiles;
        }

        @Override
        public void open(OpenContext context) {
            jobFiles.report(Event.STARTED, Stage.RELAY, subtask());
        }

        @Override
        public byte[] map(byte[] record) {
            if (!passedHold) {
                jobFiles.passHold(Stage.RELAY, subtask());
                passedHold = true;
            }
            return record;
        }

        private int subtask() {
            return getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
        }
    }
}
