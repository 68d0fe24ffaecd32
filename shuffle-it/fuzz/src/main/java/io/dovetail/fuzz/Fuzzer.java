package io.dovetail.fuzz;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.dovetail.master.SnapshotsTarget;
import io.dovetail.sim.rig.Checks;
import io.dovetail.sim.rig.LogOracle;
import io.dovetail.worker.history.JobStoreTarget;
import io.dovetail.worker.store.FilesTarget;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Jazzer's entry point, which runs the target that the property {@code fuzz.target} names. */
public final class Fuzzer {
    private static final Map<String, Supplier<Target>> TARGETS = Map.of(
            "worker", WorkerTarget::new,
            "client", ClientTarget::new,
            "files", FilesTarget::new,
            "snapshots", SnapshotsTarget::new,
            "jobs", JobStoreTarget::new,
            "settings", SettingsTarget::new);
    private static final Supplier<Target> CHOSEN = Suppliers.memoize(() -> named(System.getProperty("fuzz.target")));

    private Fuzzer() {}

    /**
     * Writes the seeds of the targets that follow the first argument, each into a directory of its name below the
     * first.
     */
    public static void main(String[] args) throws Exception {
        for (String name : List.of(args).subList(1, args.length)) {
            Path directory = Files.createDirectories(Path.of(args[0], name));
            List<byte[]> seeds = named(name).seeds();
            for (int i = 0; i < seeds.size(); i++) {
                Files.write(directory.resolve(String.format(Locale.ROOT, "%03d", i)), seeds.get(i));
            }
        }
    }

    private static Target named(String name) {
        if (name.equals("all")) {
            return new AllTargets(
                    new TreeMap<>(TARGETS).values().stream().map(Supplier::get).toList());
        }
        return requireNonNull(TARGETS.get(name), "The targets are " + TARGETS.keySet())
                .get();
    }

    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        if (!runsWithinMemory(input)) {
            // Loading and instrumenting classes counts too, but only the first time.
            Checks.check(runsWithinMemory(input), "One step allocated over " + Allocation.MAX_BYTES + " bytes");
        }
    }

    private static boolean runsWithinMemory(byte[] input) throws Exception {
        Allocation.start();
        CHOSEN.get().run(input.clone());
        boolean isWithin = Allocation.endStep();
        LogOracle.check();
        return isWithin;
    }
}
