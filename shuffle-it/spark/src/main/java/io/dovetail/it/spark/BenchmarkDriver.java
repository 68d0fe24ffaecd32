package io.dovetail.it.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Stopwatch;
import io.dovetail.benchmark.SparkOrder;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.sql.SparkSession;

/** One contender of the Spark benchmarks: a driver with two executors, which runs the orders on its input. */
public final class BenchmarkDriver {
    private BenchmarkDriver() {}

    /** Takes a scratch folder, and the workers' addresses unless it is to use Spark's own shuffle. */
    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[0]);
        SparkConf conf = SparkConfs.withOwnShuffle(folder).set("spark.serializer", KryoSerializer.class.getName());
        if (arguments.length > 1) {
            conf.set("spark.shuffle.manager", SparkConfs.MANAGER).set("spark.dovetail.workers", arguments[1]);
        }
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (StandaloneSpark cluster = new StandaloneSpark(folder, "127.0.0.1", "127.0.0.1");
                JavaSparkContext spark = new JavaSparkContext(cluster.configure(conf))) {
            for (String line = orders.readLine(); line != null; line = orders.readLine()) {
                System.out.println(run(spark, folder, SparkOrder.parse(line)).toLine());
            }
        }
    }

    private static SparkOrder.Result run(JavaSparkContext spark, Path folder, SparkOrder order) throws IOException {
        if (!order.statements().isEmpty()) {
            SparkSession session = SparkSession.builder().getOrCreate();
            Stopwatch watch = Stopwatch.createStarted();
            List<String> rows = SparkSql.rowsOf(session, order.statements());
            return new SparkOrder.Result(watch.elapsed().toNanos() / 1e9, String.join("\n", rows));
        }
        SelfCheckingShuffle shuffle = new SelfCheckingShuffle(
                spark,
                folder,
                new SelfCheckingShuffle.Size(order.tasks(), order.tasks(), order.recordsPerMap(), order.recordBytes()));
        Stopwatch watch = Stopwatch.createStarted();
        shuffle.read();
        double seconds = watch.elapsed().toNanos() / 1e9;
        shuffle.unregister();
        return new SparkOrder.Result(seconds, "right");
    }
}
