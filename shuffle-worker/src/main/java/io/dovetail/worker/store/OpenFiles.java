package io.dovetail.worker.store;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Caches the open files of one disk, and closes the least recently used beyond a limit. Files in use stay open; the
 * disk's threads and read memory bound their number. Disk threads use it, and event loops only {@link Handle#close}.
 */
final class OpenFiles implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OpenFiles.class);

    private record Key(Path file, boolean forWriting) {}

    /** Throws if the paths lead into another data directory now, whose files may have the same names. */
    interface PathCheck {
        void run() throws IOException;
    }

    final DirectoryUsage usage;
    private final FileAccess access;
    private final PathCheck notReplaced;
    private final Executor io;
    private final int limit;
    private final Map<Key, Handle> handles = new LinkedHashMap<>(16, 0.75f, true);
    private final AtomicInteger openCount = new AtomicInteger();
    private final LongAdder reads = new LongAdder();
    private final LongAdder writes = new LongAdder();
    private final LongAdder otherOperations = new LongAdder();

    OpenFiles(FileAccess access, PathCheck notReplaced, Executor io, int limit, DirectoryUsage usage) {
        this.usage = usage;
        this.notReplaced = notReplaced;
        this.access = access;
        this.io = io;
        this.limit = limit;
    }

    Handle forReading(Path file) throws IOException {
        try {
            return acquire(new Key(file, false), false);
        } catch (IOException e) {
            throw new UnreadableFileException(new FileRange(file, 0, 0), e);
        }
    }

    /** Creates the file only for a write at position 0, because a recreated file would look like a damaged one. */
    Handle forWriting(Path file, long position) throws IOException {
        return acquire(new Key(file, true), position == 0);
    }

    void write(Path file, ByteBuffer bytes, long position) throws IOException {
        Handle handle = forWriting(file, position);
        try {
            writes.increment();
            usage.onWritten(file, position + bytes.remaining());
            for (long at = position; bytes.hasRemaining(); ) {
                at += handle.channel.write(bytes, at);
            }
        } catch (IOException e) {
            invalidate(file);
            throw e;
        } finally {
            handle.close();
        }
    }

    void read(Path file, ByteBuffer target, long position) throws IOException {
        try (Handle handle = forReading(file)) {
            handle.read(target, position);
        }
    }

    ByteBuf read(FileRange range) throws IOException {
        try (Handle handle = forReading(range.file())) {
            return handle.read(range.position(), range.length());
        }
    }

    private Handle acquire(Key key, boolean creates) throws IOException {
        synchronized (this) {
            Handle known = handles.get(key);
            if (known != null) {
                known.users++;
                return known;
            }
        }
        notReplaced.run();
        FileChannel channel =
                creates ? access.open(key.file, CREATE, WRITE) : access.open(key.file, key.forWriting ? WRITE : READ);
        openCount.incrementAndGet();
        countProgress();
        Handle handle = new Handle(key.file, channel);
        List<Handle> evicted = new ArrayList<>();
        synchronized (this) {
            if (handles.putIfAbsent(key, handle) == null) {
                handle.users++;
            }
            for (Iterator<Handle> oldest = handles.values().iterator(); handles.size() > limit; ) {
                evicted.add(oldest.next());
                oldest.remove();
            }
        }
        evicted.forEach(Handle::closeOnThisThread);
        // If the file was deleted between the open and the put, the cached handle would keep its space in use.
        if (Files.notExists(key.file)) {
            invalidate(key.file);
        }
        return handle;
    }

    /** Needs no free space, and readers that have the file open can finish. Returns whether the file existed. */
    boolean delete(Path file) throws IOException {
        try {
            notReplaced.run();
            boolean existed = Files.deleteIfExists(file);

            // A file also seems to be missing while its directory is unmounted.
            if (existed) {
                usage.setSize(file, 0);
            }
            return existed;
        } finally {
            countProgress();
            invalidate(file);
        }
    }

    /** Makes the next user reopen the file, after it was replaced or after an error that may stick to the handle. */
    void invalidate(Path file) {
        for (boolean forWriting : new boolean[] {true, false}) {
            Handle handle;
            synchronized (this) {
                handle = handles.remove(new Key(file, forWriting));
            }
            if (handle != null) {
                handle.closeOnThisThread();
            }
        }
    }

    int openCount() {
        return openCount.get();
    }

    /** Counts operations as they start. Only a few run at a time, so it grows as fast as they complete. */
    long operationsDone() {
        return reads.sum() + writes.sum();
    }

    /** Counts an operation that is neither a read nor a write. Loading a disk mostly consists of those. */
    void countProgress() {
        otherOperations.increment();
    }

    long progress() {
        return operationsDone() + otherOperations.sum();
    }

    long reads() {
        return reads.sum();
    }

    /** Closes every unused file now, and each other file when its last user closes it. */
    @Override
    public void close() {
        List<Handle> all;
        synchronized (this) {
            all = List.copyOf(handles.values());
            handles.clear();
        }
        all.forEach(Handle::closeOnThisThread);
    }

    /** A reference-counted open file. Each user closes it once, and the cache counts as a user. */
    final class Handle implements AutoCloseable {
        private final Path file;
        final FileChannel channel;
        private int users = 1;

        private Handle(Path file, FileChannel channel) {
            this.file = file;
            this.channel = channel;
        }

        void read(ByteBuffer target, long position) throws IOException {
            reads.increment();
            for (long at = position; target.hasRemaining(); ) {
                int count;
                try {
                    count = channel.read(target, at);
                } catch (IOException e) {
                    throw unreadable(at, target.remaining(), e);
                }
                if (count < 0) {
                    throw tooShort(at);
                }
                at += count;
            }
        }

        ByteBuf read(long position, int length) throws IOException {
            byte[] bytes = new byte[length];
            read(ByteBuffer.wrap(bytes), position);
            return Unpooled.wrappedBuffer(bytes);
        }

        /** Returns whether the range can be sent without waiting for the disk, and if so counts it as read. */
        boolean readsFromCache(long position, int length) {
            boolean isCached = PageCache.holds(channel, position, length);
            reads.add(isCached ? 1 : 0);
            return isCached;
        }

        private UnreadableFileException unreadable(long position, int length, IOException cause) {
            invalidate(file);
            return new UnreadableFileException(new FileRange(file, position, length), cause);
        }

        private DamagedFileException tooShort(long at) {
            return new DamagedFileException(file, "it ends before byte " + at);
        }

        @Override
        public void close() {
            // Closing the last handle of a deleted file frees its blocks, which can take long.
            if (removeUser()) {
                io.execute(this::closeChannel);
            }
        }

        private void closeOnThisThread() {
            if (removeUser()) {
                closeChannel();
            }
        }

        private boolean removeUser() {
            synchronized (OpenFiles.this) {
                return --users == 0;
            }
        }

        private void closeChannel() {
            openCount.decrementAndGet();
            try {
                channel.close();
            } catch (IOException e) {
                LOG.warn("Cannot close {}: {}", file, e.toString());
            }
        }
    }
}
