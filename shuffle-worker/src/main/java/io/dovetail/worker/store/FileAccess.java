package io.dovetail.worker.store;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;

/** How the store opens files and measures space: the seam through which tests make disks fail. */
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

    /** True only if the channels are the JDK's own, whose descriptors the kernel can send from. */
    default boolean allowsZeroCopy() {
        return false;
    }

    default Space space(Path directory) throws IOException {
        FileStore store = Files.getFileStore(directory);
        return new Space(store.getTotalSpace(), store.getUsableSpace());
    }

    /** For a worker that must have in memory what it sends, to encrypt it. */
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
