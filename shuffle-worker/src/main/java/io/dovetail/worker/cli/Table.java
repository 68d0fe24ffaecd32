package io.dovetail.worker.cli;

import com.google.common.base.Strings;
import io.dovetail.api.SafeText;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Prints text in aligned columns. Free text belongs in the last column, whose width affects no other. */
final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    Table(Object... firstRow) {
        row(firstRow);
    }

    Table row(Object... cells) {
        rows.add(Stream.of(cells).map(String::valueOf).map(SafeText::printable).toList());
        return this;
    }

    void print(PrintWriter out) {
        int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
        for (List<String> row : rows) {
            for (int i = 0; i < row.size() - 1; i++) {
                widths[i] = Math.max(widths[i], row.get(i).length());
            }
        }
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < row.size(); i++) {
                line.append(Strings.padEnd(row.get(i), widths[i] + 2, ' '));
            }
            out.println(line.toString().stripTrailing());
        }
    }
}
