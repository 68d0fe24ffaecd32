package io.dovetail.worker.store;

import java.nio.file.Path;

/** A range of bytes in a file. */
record FileRange(Path file, long position, int length) {}
