package io.dovetail.it.spark;

import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs SQL for a comparison of its rows. */
public final class SparkSql {
    private SparkSql() {}

    /** Runs the statements, and returns the rows of the last as sorted text. */
    public static List<String> rowsOf(SparkSession spark, List<String> statements) {
        List<Row> rows = List.of();
        for (String statement : statements) {
            rows = spark.sql(statement).collectAsList();
        }
        return rows.stream().map(Row::toString).sorted().toList();
    }
}
