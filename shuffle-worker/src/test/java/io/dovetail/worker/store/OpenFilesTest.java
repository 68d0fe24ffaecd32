package io.dovetail.worker.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OpenFilesTest {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFileThatIsDeletedWhileItIsOpenedDoesNotStayOpen(boolean forWriting, @TempDir Path directory)
            throws IOException {
        Path file = Files.write(directory.resolve("data"), new byte[1]);
        FileAccess deletesOnOpen = (path, options) -> {
            FileChannel channel = FileAccess.SYSTEM.open(path, options);
            Files.delete(path);
            return channel;
        };

        try (OpenFiles files = new OpenFiles(
                deletesOnOpen, () -> {}, Runnable::run, 16, new DirectoryUsage(DirectoryUsage.NO_LIMIT))) {
            (forWriting ? files.forWriting(file, 0) : files.forReading(file)).close();

            assertThat(files.openCount()).isZero();
        }
    }
}
