package io.dovetail.master.core.history;

import io.dovetail.api.SafeText;
import java.util.List;
import java.util.function.UnaryOperator;

/** The names of the operators on both sides of a result. */
public record Operators(String producer, List<String> consumers) {
    static final Operators UNKNOWN = new Operators("", List.of());

    private static final int MAX_CONSUMERS = 16;

    /** Keeps the first consumers, and cuts each name to one line of this length. */
    Operators clip(int length) {
        UnaryOperator<String> clip = name -> SafeText.clip(SafeText.asLine(name), length);
        return new Operators(
                clip.apply(producer),
                consumers.stream().limit(MAX_CONSUMERS).map(clip).toList());
    }

    int length() {
        return producer.length() + consumers.stream().mapToInt(String::length).sum();
    }
}
