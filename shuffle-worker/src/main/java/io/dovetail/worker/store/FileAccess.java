package io.dovetail.worker.store;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;

/** Opens files and measures space for the store. Tests replace it to make disks fail. */
public interface FileAccess {
    FileAccess SYSTEM = new FileAccess() {
        @Override
        public FileChannel open(Path file, OpenOption... options) throws IOException {
            return PrivateFiles.open(file, options);
        }

        @Override
        public boolean allowsZeroCopy() {
            return true;
        }
    };

    FileChannel open(Path file, OpenOption... options) throws IOException;

    /** Returns true only if the channels are the JDK's own, from whose descriptors the kernel can send. */
    default boolean allowsZeroCopy() {
        return false;
    }

    default Space space(Path directory) throws IOException {
        FileStore store = Files.getFileStore(directory);
        return new Space(store.getTotalSpace(), store.getUsableSpace());
    }

    /** TLS needs this, because it encrypts in memory what the worker sends. */
    default FileAccess withoutZeroCopy() {
        FileAccess whole = this;
        return new FileAccess() {
            @Override
            public FileChannel open(Path file, OpenOption... options) throws IOException {
                return whole.open(file, options);
            }

            @Override
            public Space space(Path directory) throws IOException {
                return whole.space(directory);
            }
        };
    }

    record Space(long totalBytes, long usableBytes) {}
}
