package io.dovetail.benchmark;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;

/**
 * A job for the driver of a Spark benchmark: SQL if it has statements, and else a square shuffle. Orders and results
 * travel as one line of JSON each.
 */
public record SparkOrder(int tasks, int recordsPerMap, int recordBytes, List<String> statements) {
    private static final ObjectMapper JSON = new ObjectMapper();

    public record Result(double seconds, String answer) {
        public String toLine() throws JsonProcessingException {
            return JSON.writeValueAsString(this);
        }

        static Result parse(String line) throws JsonProcessingException {
            return JSON.readValue(line, Result.class);
        }
    }

    static SparkOrder shuffle(int tasks, int recordsPerMap, int recordBytes) {
        return new SparkOrder(tasks, recordsPerMap, recordBytes, List.of());
    }

    static SparkOrder sql(List<String> statements) {
        return new SparkOrder(0, 0, 0, statements);
    }

    String toLine() throws JsonProcessingException {
        return JSON.writeValueAsString(this);
    }

    public static SparkOrder parse(String line) throws JsonProcessingException {
        return JSON.readValue(line, SparkOrder.class);
    }
}
