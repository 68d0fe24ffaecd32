package io.dovetail.benchmark;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.primitives.Doubles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Each job's latest time as a ratio to Flink's own shuffle, kept as tab-separated lines if there is a file. */
final class Ratios {
    record Ratio(String job, double median, double least, double most) {}

    private final @Nullable Path file;
    private final Map<String, Ratio> byJob = new LinkedHashMap<>();

    Ratios(@Nullable Path file) throws IOException {
        this.file = file;
        if (file != null && Files.exists(file)) {
            for (String line : Files.readAllLines(file)) {
                Ratio ratio = parse(line);
                byJob.put(ratio.job(), ratio);
            }
        }
    }

    private Ratio parse(String line) throws IOException {
        List<String> fields = Splitter.on('\t').splitToList(line);
        List<Double> numbers = fields.stream()
                .skip(1)
                .map(Doubles::tryParse)
                .filter(Objects::nonNull)
                .toList();
        if (fields.size() != 4 || numbers.size() != 3) {
            throw new IOException(file + " is not a file of benchmark results; give --results another name");
        }
        return new Ratio(fields.get(0), numbers.get(0), numbers.get(1), numbers.get(2));
    }

    void put(String job, Samples ratio) throws IOException {
        byJob.put(job, new Ratio(job, ratio.median(), ratio.least(), ratio.most()));
        if (file != null) {
            Files.write(
                    file,
                    all().stream()
                            // Unrounded, because the chart rounds them and must agree with the printed figures.
                            .map(each -> Joiner.on('\t').join(each.job(), each.median(), each.least(), each.most()))
                            .toList());
        }
    }

    List<Ratio> all() {
        return List.copyOf(byJob.values());
    }
}
