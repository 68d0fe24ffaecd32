package io.dovetail.conformance;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.runtime.shuffle.ShuffleServiceOptions;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/**
 * Makes Dovetail the default shuffle for Flink's own tests, and notes what the workers received during each. A listener
 * cannot fail a run, so {@link FlinkSuitesConformance} judges the notes.
 */
public final class FlinkSuitesListener implements TestExecutionListener {
    /** A line for each suite: its class, the tests that passed, and how many of those sent bytes to the workers. */
    static final Path NOTES = Build.OUTPUT.resolve("flink-suites.tsv");

    private static final boolean ACTIVE = Boolean.getBoolean("tested.suites");

    private final Map<String, Count> suites = new TreeMap<>();
    private String suite;
    private long writtenBefore;

    @Override
    public void testPlanExecutionStarted(TestPlan plan) {
        if (!ACTIVE) {
            return;
        }
        try {
            Files.deleteIfExists(NOTES);
            var defaultValue = ConfigOption.class.getDeclaredField("defaultValue");
            defaultValue.setAccessible(true);
            defaultValue.set(ShuffleServiceOptions.SHUFFLE_SERVICE_FACTORY_CLASS, PresetFactory.class.getName());
        } catch (IOException | ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        if (test.getSource().orElse(null) instanceof ClassSource source) {
            suite = source.getClassName();
        }
        if (ACTIVE && test.isTest()) {
            writtenBefore = Workers.shared().bytesWritten();
        }
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (ACTIVE && test.isTest() && result.getStatus() == TestExecutionResult.Status.SUCCESSFUL) {
            boolean usedWorkers = Workers.shared().bytesWritten() > writtenBefore;
            suites.merge(suite, new Count(1, usedWorkers ? 1 : 0), Count::plus);
            writeNotes();
        }
    }

    private void writeNotes() {
        try {
            Files.write(
                    NOTES,
                    suites.entrySet().stream()
                            .map(e -> e.getKey() + "\t" + e.getValue().passed() + "\t"
                                    + e.getValue().usedWorkers())
                            .toList());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private record Count(int passed, int usedWorkers) {
        Count plus(Count other) {
            return new Count(passed + other.passed, usedWorkers + other.usedWorkers);
        }
    }
}
