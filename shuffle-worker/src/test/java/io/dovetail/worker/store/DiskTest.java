package io.dovetail.worker.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DiskTest {
    @ParameterizedTest
    @CsvSource({"100, true", "1, false"})
    void aQueuedProbeMarksADiskAsStalledOnlyIfItMakesNoProgress(
            int writesPerSecond, boolean serving, @TempDir Path directory) throws IOException {
        Disk disk = new Disk(directory, neverReached -> {}, FileAccess.SYSTEM, 0, 16);
        try (OpenFiles files = disk.files) {
            for (int second = 0; second < 60; second++) {
                for (int i = 0; i < writesPerSecond; i++) {
                    files.write(directory.resolve("data"), ByteBuffer.allocate(1), 0);
                }
                disk.tick();
            }
        }

        assertThat(disk.isServing()).isEqualTo(serving);
    }
}
