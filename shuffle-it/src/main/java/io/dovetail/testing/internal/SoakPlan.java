package io.dovetail.testing.internal;

import com.google.common.base.Enums;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the arguments of the command line ask of a {@link Soak}.
 *
 * @param namesFaults whether the faults were chosen, so that each part must meet them all
 */
record SoakPlan(Duration length, List<Part> parts, List<Fault> faults, boolean namesFaults) {
    private static final Duration FULL_LENGTH = Duration.ofMinutes(30);

    /** Each has a cluster of its own. That of a join has no job recovery, which turns Flink's adaptive joins off. */
    enum Part {
        ONE_REPLICA(1, false),
        ONE_REPLICA_JOIN(1, true),
        TWO_REPLICAS(2, false),
        TWO_REPLICAS_JOIN(2, true),
        ONE_REPLICA_BACKUP(1, false),
        TWO_REPLICAS_BACKUP(2, false);

        final int replicas;
        final boolean isJoin;

        Part(int replicas, boolean isJoin) {
            this.replicas = replicas;
            this.isJoin = isJoin;
        }

        /** Whether its workers have an object store and a small disk limit, and its jobs a backup. */
        boolean hasBackup() {
            return name().endsWith("_BACKUP");
        }

        private int share() {
            return isJoin ? 1 : 4;
        }
    }

    /**
     * Each name is that of a part or of a fault. Where none is named, all are meant. The parts with a backup need MinIO,
     * so they run only if they or their own fault are named.
     */
    static SoakPlan of(Duration length, List<String> names) {
        for (String name : names) {
            if (!Enums.getIfPresent(Part.class, name).isPresent()
                    && !Enums.getIfPresent(Fault.class, name).isPresent()) {
                throw new IllegalArgumentException(
                        "'" + name + "' is none of the parts " + Arrays.toString(Part.values())
                                + " and none of the faults " + Arrays.toString(Fault.values()));
            }
        }
        List<Part> parts = named(Part.values(), names);
        List<Fault> faults = named(Fault.values(), names);
        List<Part> defaultParts = Stream.of(Part.values())
                .filter(part -> part.hasBackup() == faults.contains(Fault.ALL_WORKERS_LOST))
                .toList();
        return new SoakPlan(
                length,
                parts.isEmpty() ? defaultParts : parts,
                faults.isEmpty() ? List.of(Fault.values()) : faults,
                !faults.isEmpty());
    }

    private static <T extends Enum<T>> List<T> named(T[] values, List<String> names) {
        return Stream.of(values).filter(value -> names.contains(value.name())).toList();
    }

    List<Fault> faultsOf(Part part) {
        return faults.stream()
                .filter(fault -> !(part.isJoin && fault.takesTheJobManager()))
                .filter(fault -> part.hasBackup() || fault != Fault.ALL_WORKERS_LOST)
                .toList();
    }

    /** Whether the part goes on past its time until it has met each of its faults. */
    boolean mustMeetAll(Part part) {
        return namesFaults || (!part.isJoin && length.compareTo(FULL_LENGTH) >= 0);
    }

    /** In seconds from the start of the run. */
    long endOf(Part part) {
        int upToIt = parts.subList(0, parts.indexOf(part) + 1).stream()
                .mapToInt(Part::share)
                .sum();
        return length.toSeconds()
                * upToIt
                / parts.stream().mapToInt(Part::share).sum();
    }
}
