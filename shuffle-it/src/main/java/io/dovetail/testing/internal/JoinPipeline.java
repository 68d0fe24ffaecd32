package io.dovetail.testing.internal;

import java.io.File;
import java.util.List;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/** The part of a {@link SelfCheckingJoin} that runs in Flink. It changes no SQL setting. */
final class JoinPipeline {
    private static final TypeInformation<byte[]> BYTES = PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;

    private JoinPipeline() {}

    private static void run(Shape shape, JobFiles facts, JobFiles keys) throws Exception {
        StreamExecutionEnvironment environment = StreamExecutionEnvironment.getExecutionEnvironment();
        StreamTableEnvironment tables = StreamTableEnvironment.create(environment);
        tables.createTemporaryView("f", rows(environment, SelfCheckingJoin.FACTS, shape, facts));
        tables.createTemporaryView("k", rows(environment, "keys", SelfCheckingJoin.KEYS, keys));
        String query = "SELECT f.payload FROM f JOIN k ON MOD(f.id, " + SelfCheckingJoin.KEYS.records() + ") = k.id";
        tables.toDataStream(tables.sqlQuery(query))
                .map(row -> row.<byte[]>getFieldAs(0), BYTES)
                .sinkTo(new TallySink(shape, facts))
                .name("consumer");
        environment.execute("self-checking join");
    }

    private static DataStream<Row> rows(
            StreamExecutionEnvironment environment, String name, Shape shape, JobFiles jobFiles) {
        return environment
                .fromSource(new NumberedSource(shape, jobFiles), WatermarkStrategy.noWatermarks(), name, BYTES)
                .setParallelism(shape.producers())
                .map(
                        record -> Row.of(Payload.number(record), record),
                        Types.ROW_NAMED(new String[] {"id", "payload"}, Types.LONG, BYTES))
                .setParallelism(shape.producers());
    }

    /** The entry point for {@code flink run}, apart so that naming it needs no Flink on the class path. */
    public static final class Main {
        private Main() {}

        public static void main(String[] arguments) throws Exception {
            run(
                    Shape.fromArguments(List.of(arguments).subList(2, arguments.length)),
                    new JobFiles(new File(arguments[0])),
                    new JobFiles(new File(arguments[1])));
        }
    }
}
