package io.dovetail.testing;

import java.util.List;
import java.util.stream.Stream;

/**
 * Where a process of a cluster runs.
 *
 * @param entry the command prefix that runs a command there, in the same process
 */
record Host(String address, List<String> entry) {
    static final Host LOOPBACK = new Host(Loopback.HOST, List.of());

    /** A host of one's own has the usual port free. */
    int port(int usual) {
        return equals(LOOPBACK) ? Loopback.freePort() : usual;
    }

    List<String> command(List<String> words) {
        return Stream.concat(entry.stream(), words.stream()).toList();
    }
}
