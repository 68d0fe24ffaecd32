package io.dovetail.sim.rig;

/** Assertions that need no test library, since the fuzzers run without one. */
public final class Checks {
    private Checks() {}

    public static void check(boolean condition, String otherwise) {
        if (!condition) {
            throw new AssertionError(otherwise);
        }
    }
}
