package io.dovetail.it.tpch;

import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** The TPC-H queries that come with the data generator, turned from Trino's dialect into that of Flink and Spark. */
public final class TpchQueries {
    public static final int COUNT = 22;

    private TpchQueries() {}

    /** The query with the given number, from 1 to {@link #COUNT}, as a single statement. */
    public static String query(int number) throws IOException {
        try (InputStream text = TpchTable.class.getResourceAsStream("queries/q" + number + ".sql")) {
            if (text == null) {
                throw new IllegalArgumentException("TPC-H has queries 1 to " + COUNT + ", not " + number);
            }
            return new String(text.readAllBytes(), StandardCharsets.UTF_8)
                    .replaceAll("(?m)^--.*$", "")
                    .replaceAll("(?s)CREATE OR REPLACE VIEW (\\w+) AS(.*?);", "WITH $1 AS ($2)")
                    .replaceAll("decimal '([0-9.]+)'", "$1")
                    .replaceAll("date\\(('[0-9-]+')\\)", "DATE $1")
                    .replaceAll("\\bvalue\\b", "`value`")
                    .replace(";", "")
                    .strip();
        }
    }
}
