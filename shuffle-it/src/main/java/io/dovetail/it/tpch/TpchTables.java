package io.dovetail.it.tpch;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** The eight TPC-H tables as CSV files, a folder each. */
public final class TpchTables {
    private TpchTables() {}

    /** Writes each table as {@code parts} files. Scale 1 is about a gigabyte, and any scale needs 300 MB of heap. */
    public static void generate(Path folder, double scale, int parts) throws IOException {
        for (TpchTable<?> table : TpchTable.getTables()) {
            Path files = Files.createDirectories(folder.resolve(table.getTableName()));
            for (int part = 1; part <= parts; part++) {
                try (Writer out = Files.newBufferedWriter(files.resolve(part + ".csv"))) {
                    for (TpchEntity row : table.createGenerator(scale, part, parts)) {
                        String line = row.toLine();
                        // The generator ends a line with a delimiter, which CSV would take for one more field.
                        out.append(line, 0, line.length() - 1).append('\n');
                    }
                }
            }
        }
    }

    /** The statements that declare the generated files to Flink SQL. */
    public static List<String> declarations(Path folder) {
        return TpchTable.getTables().stream()
                .map(table -> declaration(table, folder))
                .toList();
    }

    private static String declaration(TpchTable<?> table, Path folder) {
        return csvTable(table.getTableName(), columnsOf(table, " NOT NULL"), folder.resolve(table.getTableName()));
    }

    /** The statements that declare the generated files to Spark SQL. */
    public static List<String> sparkDeclarations(Path folder) {
        return TpchTable.getTables().stream()
                .map(table -> sparkDeclaration(table, folder))
                .toList();
    }

    private static String sparkDeclaration(TpchTable<?> table, Path folder) {
        String path =
                folder.resolve(table.getTableName()).toAbsolutePath().toString().replaceAll("['\\\\]", "\\\\$0");
        return "CREATE OR REPLACE TEMPORARY VIEW %s (%s) USING csv OPTIONS (path '%s', sep '|', mode 'FAILFAST')"
                .formatted(table.getTableName(), columnsOf(table, ""), path);
    }

    private static String columnsOf(TpchTable<?> table, String constraint) {
        return table.getColumns().stream()
                .map(column -> column.getColumnName() + " " + typeOf(column) + constraint)
                .collect(Collectors.joining(", "));
    }

    /** Returns the statement that declares a folder of files whose fields are separated by {@code |}. */
    public static String csvTable(String name, String columns, Path folder) {
        String path = folder.toAbsolutePath().toString().replace("'", "''");
        return """
                CREATE TEMPORARY TABLE %s (%s) WITH (
                  'connector' = 'filesystem', 'path' = '%s',
                  'format' = 'csv', 'csv.field-delimiter' = '|', 'csv.disable-quote-character' = 'true')""".formatted(name, columns, path);
    }

    private static String typeOf(TpchColumn<?> column) {
        return switch (column.getType().getBase()) {
            case IDENTIFIER -> "BIGINT";
            case INTEGER -> "INT";
            case DATE -> "DATE";
            // Sums of decimals do not depend on the order in which rows arrive; sums of doubles do.
            case DOUBLE -> "DECIMAL(15, 2)";
            case VARCHAR -> "STRING";
        };
    }
}
