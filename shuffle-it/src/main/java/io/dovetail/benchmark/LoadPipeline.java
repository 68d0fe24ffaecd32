package io.dovetail.benchmark;

import io.dovetail.benchmark.Load.Routing;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import org.apache.flink.api.common.accumulators.LongCounter;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.Collector;

/** Runs a {@link Load} in Flink. Consumers check every byte, and leave a sum that shows lost or doubled records. */
final class LoadPipeline {
    static final String SUM = "sum";

    private static final VarHandle NUMBER = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private LoadPipeline() {}

    static void addTo(StreamExecutionEnvironment environment, Load load) {
        TypeInformation<byte[]> bytes = PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
        DataStream<byte[]> records = environment
                .fromSequence(1, load.tasks())
                .setParallelism(load.tasks())
                .transform("producer", bytes, new Producer(load))
                .setParallelism(load.tasks());
        for (int exchange = 0; exchange < load.exchanges(); exchange++) {
            records = route(records, load, exchange)
                    .flatMap(new Checker(load, exchange), bytes)
                    .name("consumer")
                    .setParallelism(load.tasks());
        }
        records.sinkTo(new DiscardingSink<>()).setParallelism(load.tasks());
    }

    private static DataStream<byte[]> route(DataStream<byte[]> records, Load load, int exchange) {
        // Not keyBy, whose sorting of each consumer's input would hide the exchange.
        KeySelector<byte[], Integer> consumer = record -> load.consumerOf(numberOf(record), exchange);
        return load.routing() == Routing.BROADCAST
                ? records.broadcast()
                : records.partitionCustom((key, channels) -> key, consumer);
    }

    private static long numberOf(byte[] record) {
        return (long) NUMBER.get(record, 0);
    }

    /** Ignores its input, because Flink gives a source's splits to whichever task asks first. */
    @SuppressWarnings("serial")
    private static final class Producer extends AbstractStreamOperator<byte[]>
            implements OneInputStreamOperator<Long, byte[]>, BoundedOneInput {
        private final Load load;

        Producer(Load load) {
            this.load = load;
        }

        @Override
        public void processElement(StreamRecord<Long> ignored) {}

        @Override
        public void endInput() {
            int task = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
            byte[] record = new byte[load.recordBytes()];
            StreamRecord<byte[]> reused = new StreamRecord<>(record);
            long end = load.records() * (task + 1) / load.tasks();
            for (long number = load.records() * task / load.tasks(); number < end; number++) {
                NUMBER.set(record, 0, number);
                TableData.fill(record, Long.BYTES, number);
                output.collect(reused);
            }
        }
    }

    private static final class Checker extends RichFlatMapFunction<byte[], byte[]> {
        private static final long serialVersionUID = 1;

        private final Load load;
        private final LongCounter sum = new LongCounter();
        private final int exchange;
        private final boolean isLast;
        private int task;

        Checker(Load load, int exchange) {
            this.load = load;
            this.exchange = exchange;
            this.isLast = exchange == load.exchanges() - 1;
        }

        @Override
        public void open(OpenContext context) {
            task = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
            getRuntimeContext().addAccumulator(SUM, sum);
        }

        @Override
        public void flatMap(byte[] record, Collector<byte[]> nextExchange) {
            long number = numberOf(record);
            if (record.length != load.recordBytes() || !TableData.matches(record, Long.BYTES, number)) {
                throw new IllegalStateException("Record " + number + " is damaged");
            }
            if (load.routing() != Routing.BROADCAST && load.consumerOf(number, exchange) != task) {
                throw new IllegalStateException("Record " + number + " is not for consumer " + task);
            }
            if (isLast) {
                sum.add(TableData.scramble(number));
            } else {
                nextExchange.collect(record);
            }
        }
    }
}
