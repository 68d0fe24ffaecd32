package io.dovetail.benchmark;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Takes the page cache away from one worker, and leaves the rest of the machine's alone. */
final class PageCache {
    private static final Path CGROUPS = Path.of("/sys/fs/cgroup");

    /** A file that a merge deletes meanwhile needs no evicting. */
    private static final String EVICT =
            "for f; do { sync \"$f\" && dd if=\"$f\" iflag=nocache count=0 status=none; } || [ ! -e \"$f\" ] || exit; done";

    private PageCache() {}

    static void evict(Path folder) throws IOException, InterruptedException {
        Process find = new ProcessBuilder(
                        "find",
                        folder.toAbsolutePath().toString(),
                        "-ignore_readdir_race",
                        "-type",
                        "f",
                        "-exec",
                        "sh",
                        "-c",
                        EVICT,
                        "evict",
                        "{}",
                        "+")
                .redirectErrorStream(true)
                .start();
        String output = new String(find.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (find.waitFor() != 0) {
            throw new IOException("Cannot evict files from the page cache, which needs GNU's find and dd: " + output);
        }
    }

    /** Moves the process to a new cgroup with this limit. The caller deletes that once the process has ended. */
    static Path limit(long pid, long bytes) throws IOException {
        Path controllers = CGROUPS.resolve("cgroup.subtree_control");
        if (!Files.exists(controllers) || !Files.readString(controllers).contains("memory")) {
            throw new IOException(CGROUPS + " is not cgroup v2 with the memory controller");
        }
        Path cgroup = Files.createDirectory(CGROUPS.resolve("dovetail-benchmark-" + pid));
        try {
            Files.writeString(cgroup.resolve("memory.max"), Long.toString(bytes));
            Files.writeString(cgroup.resolve("cgroup.procs"), Long.toString(pid));
            return cgroup;
        } catch (IOException e) {
            Files.delete(cgroup);
            throw e;
        }
    }
}
