package io.dovetail.benchmark;

import io.dovetail.testing.ChildProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Starts the benchmark's own processes, and reads what Linux and the JVM's log count for a process. */
final class Processes {
    static final String LOG_COLLECTIONS = "-Xlog:gc";

    private static final Pattern HEAP_AFTER_COLLECTION = Pattern.compile("Pause (?:Young|Full).*M->(\\d+)M");

    private Processes() {}

    /** Returns the command that runs a class of the benchmarks in a new JVM. */
    static ProcessBuilder java(List<String> flags, Class<?> main, String... arguments) {
        List<String> words = new ArrayList<>();
        words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        words.addAll(flags);
        words.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        words.addAll(List.of(arguments));
        return new ProcessBuilder(words);
    }

    static double cpuSeconds(List<? extends ChildProcess> processes) {
        return processes.stream()
                .mapToDouble(process -> ProcessHandle.of(process.pid())
                                .flatMap(handle -> handle.info().totalCpuDuration())
                                .orElseThrow()
                                .toMillis()
                        / 1e3)
                .sum();
    }

    static void forgetPeak(ChildProcess process) throws IOException {
        Files.writeString(Path.of("/proc/" + process.pid() + "/clear_refs"), "5");
    }

    /** The highest resident memory of any one of them, which does not include the page cache. */
    static double peakMegabytes(List<? extends ChildProcess> processes) {
        return processes.stream()
                .mapToDouble(process -> counter(process.pid(), "status", "VmHWM") * 1024 / 1e6)
                .max()
                .orElse(0);
    }

    /**
     * The most heap that a collection left in use in any one of them since its start, or 0 if none has run. Resident
     * memory alone misleads, since a JVM takes up its whole heap over time. Needs {@link #LOG_COLLECTIONS}.
     */
    static long heapMegabytes(List<? extends ChildProcess> processes) {
        return processes.stream()
                .flatMap(process -> HEAP_AFTER_COLLECTION.matcher(process.log()).results())
                .mapToLong(match -> Long.parseLong(match.group(1)))
                .max()
                .orElse(0);
    }

    /** A number from a file such as {@code /proc/PID/io}. */
    static long counter(long pid, String file, String key) {
        return counter(Path.of("/proc/" + pid, file), key);
    }

    static long counter(Path file, String key) {
        try {
            return Files.readAllLines(file).stream()
                    .filter(line -> line.startsWith(key + ":"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                    .findFirst()
                    .orElseThrow();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
