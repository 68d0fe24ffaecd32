package io.dovetail.fuzz;

import com.google.common.primitives.Bytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Runs several targets in one process, since starting Jazzer takes longer than a short run. The first byte picks one.
 */
record AllTargets(List<Target> targets) implements Target {
    @Override
    public List<byte[]> seeds() throws Exception {
        List<byte[]> all = new ArrayList<>();
        for (int i = 0; i < targets.size(); i++) {
            for (byte[] seed : targets.get(i).seeds()) {
                all.add(Bytes.concat(new byte[] {(byte) i}, seed));
            }
        }
        return all;
    }

    @Override
    public void run(byte[] input) throws Exception {
        if (input.length > 0) {
            targets.get(Math.floorMod(input[0], targets.size())).run(Arrays.copyOfRange(input, 1, input.length));
        }
    }
}
