package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.worker.store.Disk;
import io.dovetail.worker.store.FileAccess;
import io.dovetail.worker.store.StoreAccess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;

/** A disk in memory, whose tasks run in random order. It outlives the processes of its worker. */
final class SimDisk {
    static final long TOTAL_BYTES = 100L << 30;

    /** With none left, writes fail too. */
    long freeBytes = TOTAL_BYTES / 2;

    /** If positive, the disk has this size, and its files use it up. */
    long capacityBytes;

    /** The worker's own limit, from its next start. */
    long limitBytes = Long.MAX_VALUE;

    boolean opensNoFiles;
    boolean failsWrites;
    boolean failsReads;
    boolean isStalled;
    int extraLatencyMillis;

    /** Runs once, when half of some later write has reached its file. */
    Runnable inMidWrite;

    /** While {@link #inMidWrite} is set, one in so many writes is cut short and runs it. */
    int midWriteOdds = 4;

    /** What is at the path of a data directory that is away. */
    enum StandIn {
        NOTHING,
        EMPTY_DIRECTORY,
        FILE
    }

    private final Clock clock;
    private final Path root;
    private Mount mount;
    private int mounts;
    private StandIn standIn;

    SimDisk(Clock clock, Path root) {
        this.clock = clock;
        this.root = root;
        mount = new Mount();
        unchecked(() -> Files.writeString(
                Files.createDirectories(mount.directory).resolve("dovetail.properties"), "format=1\n"));
    }

    void heal() {
        putBack();
        opensNoFiles = false;
        freeBytes = TOTAL_BYTES / 2;
        failsWrites = false;
        failsReads = false;
        isStalled = false;
        extraLatencyMillis = 0;
        inMidWrite = null;
    }

    /** Takes the data directory away, as when a network volume disconnects. Files that are open stay usable. */
    void hide(StandIn with) {
        putBack();
        standIn = with;
        unchecked(() -> Files.move(mount.directory, files()));
        unchecked(() -> switch (with) {
            case NOTHING -> null;
            case EMPTY_DIRECTORY -> Files.createDirectory(mount.directory);
            case FILE -> Files.createFile(mount.directory);
        });
    }

    void putBack() {
        if (standIn != null) {
            List<Path> made = Files.exists(mount.directory) ? walk(mount.directory) : List.of();
            assertThat(made)
                    .as("what is in place of a directory that is away")
                    .hasSize(standIn == StandIn.NOTHING ? 0 : 1);
            unchecked(() -> Files.deleteIfExists(mount.directory));
            unchecked(() -> Files.move(files(), mount.directory));
            standIn = null;
        }
    }

    /** Where the data directory's files really are. */
    private Path files() {
        return standIn == null
                ? mount.directory
                : mount.directory.resolveSibling(mount.directory.getFileName() + "-away");
    }

    boolean isReadable() {
        return standIn == null && !opensNoFiles && !failsReads && !isStalled;
    }

    boolean wasMountedAt(Path directory) {
        return directory.toString().startsWith(root + "-run");
    }

    /** Replaces what this disk holds with a copy of another's. */
    void copyFrom(SimDisk other) {
        unchecked(() -> Files.deleteIfExists(mount.directory.resolve("dovetail.properties")));
        copy(other.files(), mount.directory);
    }

    private static void copy(Path from, Path to) {
        for (Path file : walk(from)) {
            unchecked(() -> Files.copy(file, to.resolve(from.relativize(file)), StandardCopyOption.REPLACE_EXISTING));
        }
    }

    long usedBytes() {
        return files("").stream().mapToLong(SimDisk::size).sum();
    }

    long usableBytes() {
        return capacityBytes > 0 ? Math.max(0, capacityBytes - usedBytes()) : freeBytes;
    }

    Disk mountFor(SimProcess process) {
        Mount current = mount;
        return StoreAccess.newDisk(current.directory, task -> current.submit(process, task), current, limitBytes);
    }

    /** Keeps the files as they are at this instant. The dying process goes on with a copy that nobody else sees. */
    void onCrash() {
        putBack();
        Path old = mount.directory;
        mount = new Mount();
        copy(old, mount.directory);
    }

    int openFiles() {
        return mount.openFiles;
    }

    /** The files of all jobs whose names end like this. */
    List<Path> files(String suffix) {
        return jobEntries().stream()
                .filter(file -> file.toString().endsWith(suffix) && Files.isRegularFile(file))
                .toList();
    }

    /** The files and directories of all jobs. */
    List<Path> jobEntries() {
        Path epochs = files().resolve("epochs");
        return Files.exists(epochs) ? walk(epochs).stream().skip(1).toList() : List.of();
    }

    static long size(Path file) {
        return unchecked(() -> Files.size(file));
    }

    static void flipBit(Path file, long position, int bit) {
        unchecked(() -> {
            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                ByteBuffer one = ByteBuffer.allocate(1);
                channel.read(one, position);
                return channel.write(one.put(0, (byte) (one.get(0) ^ 1 << bit)).rewind(), position);
            }
        });
    }

    static void truncate(Path file, long size) {
        unchecked(() -> {
            try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
                return channel.truncate(size);
            }
        });
    }

    private static List<Path> walk(Path directory) {
        return unchecked(() -> {
            try (Stream<Path> files = Files.walk(directory)) {
                return files.sorted().toList();
            }
        });
    }

    interface FileWork<T> {
        T run() throws IOException;
    }

    static <T> T unchecked(FileWork<T> work) {
        try {
            return work.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The disk as one process sees it. Faults end for a process that has died. */
    private final class Mount implements FileAccess {
        final Path directory = root.resolveSibling(root.getFileName() + "-run" + mounts++);
        int openFiles;

        void submit(SimProcess process, Runnable task) {
            clock.after(clock.between(0, 3 + extraLatencyMillis), () -> runUnlessStalled(process, task));
        }

        private void runUnlessStalled(SimProcess process, Runnable task) {
            if (isStalled && this == mount) {
                clock.after(clock.between(500, 1_000), () -> runUnlessStalled(process, task));
            } else {
                process.runUnlessFrozen(task);
            }
        }

        @Override
        public Space space(Path ignored) {
            return new Space(capacityBytes > 0 ? capacityBytes : TOTAL_BYTES, usableBytes());
        }

        @Override
        public FileChannel open(Path file, OpenOption... options) throws IOException {
            if (opensNoFiles && this == mount) {
                throw new FileSystemException(file.toString(), null, "Too many open files");
            }
            FileChannel real = FileChannel.open(file, options);
            openFiles++;
            return new PositionalChannel(real) {
                @Override
                public int read(ByteBuffer target, long position) throws IOException {
                    if (failsReads && Mount.this == mount) {
                        throw new IOException("Input/output error");
                    }
                    return real.read(target, position);
                }

                @Override
                public int write(ByteBuffer source, long position) throws IOException {
                    return Mount.this == mount ? writeWithFaults(real, source, position) : real.write(source, position);
                }

                @Override
                protected void implCloseChannel() throws IOException {
                    openFiles--;
                    real.close();
                }
            };
        }

        private int writeWithFaults(FileChannel file, ByteBuffer source, long position) throws IOException {
            boolean fails = failsWrites || usableBytes() < Math.max(1, position + source.remaining() - file.size());
            if (!fails && !clock.oneIn(inMidWrite == null ? 16 : midWriteOdds)) {
                return file.write(source, position);
            }
            int part = clock.between(1, source.remaining());
            file.write(source.slice(source.position(), part), position);
            source.position(source.position() + part);
            if (fails) {
                throw new IOException(failsWrites ? "Input/output error" : "No space left on device");
            }
            if (inMidWrite != null) {
                Runnable action = inMidWrite;
                inMidWrite = null;
                action.run();
            }
            return part;
        }
    }
}
