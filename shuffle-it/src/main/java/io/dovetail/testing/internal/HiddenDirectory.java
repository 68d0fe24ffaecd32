package io.dovetail.testing.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A running worker's data directory that has been renamed away. */
record HiddenDirectory(Path place, Path away, InItsPlace left) {
    enum InItsPlace {
        NOTHING,
        EMPTY_DIRECTORY,
        FILE
    }

    static HiddenDirectory hide(Path folder, InItsPlace left) {
        try {
            Path away = Files.move(folder, folder.resolveSibling(folder.getFileName() + ".away"));
            switch (left) {
                case NOTHING -> {}
                case EMPTY_DIRECTORY -> Files.createDirectory(folder);
                case FILE -> Files.createFile(folder);
            }
            return new HiddenDirectory(folder, away, left);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Throws an {@link AssertionError} if the worker has written in the directory's place. */
    void restore() {
        String[] found = place.toFile().list();
        if (found != null && (left != InItsPlace.EMPTY_DIRECTORY || found.length > 0)) {
            throw new AssertionError("The worker made " + place + " anew while it was away, with " + List.of(found));
        }
        try {
            Files.deleteIfExists(place);
            Files.move(away, place);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
