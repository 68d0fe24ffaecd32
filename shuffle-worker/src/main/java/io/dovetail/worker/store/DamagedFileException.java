package io.dovetail.worker.store;

import java.io.IOException;
import java.nio.file.Path;

/** A stored file fails its checksum or is truncated. Reading it again will not help. */
final class DamagedFileException extends IOException {
    private static final long serialVersionUID = 1L;

    DamagedFileException(Path file, String what) {
        super(file + " is damaged: " + what);
    }
}
