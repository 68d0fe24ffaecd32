package io.dovetail.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;

/** Collects this JVM's log until it is closed, and then prints them. */
final class Log implements AutoCloseable {
    private final PrintStream original = System.err;
    private final ByteArrayOutputStream text = new ByteArrayOutputStream();

    Log() {
        System.setErr(new PrintStream(text, true, UTF_8));
    }

    List<String> linesWith(String words) {
        return text.toString(UTF_8).lines().filter(line -> line.contains(words)).toList();
    }

    @Override
    public void close() {
        System.setErr(original);
        original.print(text.toString(UTF_8));
    }
}
