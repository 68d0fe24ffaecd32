package io.dovetail.benchmark;

import io.dovetail.it.poll.Poll;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

/**
 * Stays in one {@code flink run} and submits job after job, which saves starting a JVM for each. Orders and receipts
 * are numbered files. A receipt has the job's id and, for a query, its sorted rows.
 */
public final class Submitter {
    static final String LOAD = "load";
    static final String SQL = "sql";

    private Submitter() {}

    public static void main(String[] arguments) throws Exception {
        Path folder = Path.of(arguments[0]);
        for (int number = 0; ; number++) {
            Path order = order(folder, number);
            Poll.until(() -> Files.exists(order), Duration.ofDays(1), order::toString);
            List<String> words = read(order);
            List<String> rest = words.subList(1, words.size());
            write(receipt(folder, number), words.get(0).equals(SQL) ? query(rest) : submit(Load.parse(rest)));
        }
    }

    static Path order(Path folder, int number) {
        return folder.resolve("order-" + number);
    }

    static Path receipt(Path folder, int number) {
        return folder.resolve("receipt-" + number);
    }

    static void write(Path file, List<String> words) throws IOException {
        Path draft = Files.writeString(file.resolveSibling(file.getFileName() + ".draft"), String.join("\0", words));
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    static List<String> read(Path file) throws IOException {
        return List.of(Files.readString(file).split("\0", -1));
    }

    private static List<String> submit(Load load) throws Exception {
        StreamExecutionEnvironment environment = StreamExecutionEnvironment.getExecutionEnvironment();
        LoadPipeline.addTo(environment, load);
        return List.of(environment.executeAsync(load.toString()).getJobID().toString());
    }

    /** The last statement is the query. */
    private static List<String> query(List<String> statements) {
        TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inBatchMode());
        tables.getConfig().set("table.optimizer.join-reorder-enabled", "true");
        statements.subList(0, statements.size() - 1).forEach(tables::executeSql);
        TableResult result = tables.executeSql(statements.get(statements.size() - 1));
        List<String> receipt = new ArrayList<>();
        result.collect().forEachRemaining(row -> receipt.add(row.toString()));
        Collections.sort(receipt);
        receipt.add(0, result.getJobClient().orElseThrow().getJobID().toString());
        return receipt;
    }
}
