package io.dovetail.it.spark;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.dovetail.api.SafeText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.spark.ShuffleSuite;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.scalatest.Args;
import org.scalatest.Args$;
import org.scalatest.Reporter;
import org.scalatest.Suite;
import org.scalatest.events.Event;
import org.scalatest.events.SuiteAborted;
import org.scalatest.events.TestFailed;
import org.scalatest.events.TestSucceeded;
import scala.Option;

/** Runs suites from Spark's test jars with Dovetail plugged in. The docs' table says which tests may fail. */
class SparkSuites {
    @TempDir
    Path folder;

    /** Spark's class is abstract, and reads no system properties. */
    @SuppressWarnings("serial")
    public static final class OnDovetail extends ShuffleSuite {
        @Override
        public void beforeAll() {
            super.beforeAll();
            System.getProperties().stringPropertyNames().stream()
                    .filter(key -> key.matches("spark\\.(shuffle|dovetail|executor)\\..*"))
                    .forEach(key -> conf().set(key, System.getProperty(key)));
        }
    }

    private static final class Results implements Reporter {
        final Set<String> passed = new TreeSet<>();
        final Map<String, String> failed = new TreeMap<>();

        @Override
        public synchronized void apply(Event event) {
            if (event instanceof TestSucceeded test) {
                passed.add(test.testName());
            } else if (event instanceof TestFailed test) {
                failed.put(
                        test.testName(),
                        SafeText.clip(test.message() + " " + test.throwable().map(Throwables::getRootCause), 1000));
            } else if (event instanceof SuiteAborted suite) {
                failed.put("the whole suite", suite.message());
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "org.apache.spark.ShuffleSuite",
                "org.apache.spark.sql.execution.adaptive.AdaptiveQueryExecSuite",
                "org.apache.spark.sql.JoinSuite",
                "org.apache.spark.sql.DataFrameAggregateSuite"
            })
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void passes(String className) throws Exception {
        Class<?> type = Class.forName(className);
        Set<String> excluded = excludedFrom(type.getSimpleName());
        // A test of ShuffleSuite expects two attempts of a map at the same location.
        try (Workers workers = Workers.start(folder, 1)) {
            System.setProperty("spark.shuffle.manager", SparkConfs.MANAGER);
            System.setProperty("spark.dovetail.workers", workers.get(0).address());
            System.setProperty("spark.executor.extraClassPath", System.getProperty("java.class.path"));
            System.setProperty("spark.ui.enabled", "false");
            Suite suite = type == ShuffleSuite.class
                    ? new OnDovetail()
                    : (Suite) type.getConstructor().newInstance();
            Results results = new Results();

            suite.run(Option.empty(), argsWith(results)).waitUntilCompleted();

            System.out.printf(
                    "%s: %d passed, %d failed, %d excluded; the worker got %d bytes%n",
                    type.getSimpleName(),
                    results.passed.size(),
                    results.failed.size(),
                    excluded.size(),
                    workers.bytesWritten());
            results.failed.forEach((test, message) -> System.out.println("FAILED " + test + ": " + message));
            assertThat(workers.bytesWritten()).isPositive();
            assertThat(results.passed).isNotEmpty();
            assertThat(excluded)
                    .as("the docs' excluded tests")
                    .isSubsetOf(Sets.union(results.passed, results.failed.keySet()));
            assertThat(Maps.filterKeys(results.failed, test -> !excluded.contains(test)))
                    .isEmpty();
        }
    }

    /** Reads rows of the form {@code | `Suite` | `test` | reason |}. */
    private static Set<String> excludedFrom(String suite) throws IOException {
        String docs = Files.readString(Path.of(System.getProperty("dovetail.test.excluded")));
        return Pattern.compile("(?m)^\\| `" + suite + "` \\| `(.+?)` \\| \\S")
                .matcher(docs)
                .results()
                .map(row -> row.group(1))
                .collect(Collectors.toSet());
    }

    /** Java sees Scala's default arguments as methods. */
    private static Args argsWith(Reporter reporter) {
        Args$ args = Args$.MODULE$;
        return args.apply(
                reporter,
                args.apply$default$2(),
                args.apply$default$3(),
                args.apply$default$4(),
                args.apply$default$5(),
                args.apply$default$6(),
                args.apply$default$7(),
                args.apply$default$8(),
                args.apply$default$9(),
                args.apply$default$10());
    }
}
