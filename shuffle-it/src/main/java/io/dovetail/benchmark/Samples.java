package io.dovetail.benchmark;

import com.google.common.base.Stopwatch;
import com.google.common.math.Quantiles;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** One figure from each round. */
final class Samples {
    private final List<Double> values = new ArrayList<>();

    static <T> Samples of(List<T> rounds, ToDoubleFunction<T> figure) {
        Samples samples = new Samples();
        rounds.forEach(round -> samples.add(figure.applyAsDouble(round)));
        return samples;
    }

    static double seconds(Stopwatch watch) {
        return watch.elapsed().toNanos() / 1e9;
    }

    void add(double value) {
        values.add(value);
    }

    /** Divides round by round, so that a drift in the machine's speed cancels out. */
    Samples over(Samples base) {
        Samples ratios = new Samples();
        for (int i = 0; i < values.size(); i++) {
            ratios.add(values.get(i) / base.values.get(i));
        }
        return ratios;
    }

    /** Adds round by round. */
    static Samples sum(List<Samples> parts) {
        Samples sums = new Samples();
        for (int i = 0; i < parts.get(0).values.size(); i++) {
            int round = i;
            sums.add(parts.stream().mapToDouble(part -> part.values.get(round)).sum());
        }
        return sums;
    }

    double median() {
        return Quantiles.median().compute(values);
    }

    double least() {
        return Collections.min(values);
    }

    double most() {
        return Collections.max(values);
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%.2f (%.2f to %.2f)", median(), least(), most());
    }
}
