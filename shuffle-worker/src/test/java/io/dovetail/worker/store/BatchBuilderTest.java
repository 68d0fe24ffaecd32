package io.dovetail.worker.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import io.netty.buffer.ByteBuf;
import io.netty.channel.FileRegion;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class BatchBuilderTest {
    private static final int RANGE_BYTES = 200_000;
    private Path file;
    private Disk disk;

    /** The file is a hole, so none of it is in the page cache. */
    @BeforeEach
    void create(@TempDir Path directory) throws IOException {
        file = directory.resolve("0.data");
        disk = new Disk(directory, Runnable::run, FileAccess.SYSTEM, 0, 16);
        try (RandomAccessFile hole = new RandomAccessFile(file.toFile(), "rw")) {
            hole.setLength(3L * RANGE_BYTES);
        }
    }

    @AfterEach
    void nothingStaysOpenOrMapped() throws IOException {
        disk.files.close();
        assertThat(disk.files.openCount()).isZero();
        assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain(file.toString());
    }

    @Test
    void aCachedRangeIsSentFromTheFile() throws IOException {
        disk.files.write(file, ByteBuffer.allocate(RANGE_BYTES), RANGE_BYTES);

        assertThat(kindOfPartFrom(RANGE_BYTES)).isAssignableTo(FileRegion.class);
        assertThat(disk.files.reads()).isOne();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, RANGE_BYTES / 2})
    void aRangeThatIsNotWhollyCachedIsCopiedWithOneRead(int cachedBytes) throws IOException {
        disk.files.write(file, ByteBuffer.allocate(cachedBytes), RANGE_BYTES);

        assertThat(kindOfPartFrom(RANGE_BYTES)).isAssignableTo(ByteBuf.class);
        assertThat(disk.files.reads()).isOne();
    }

    @Test
    void aRangePastTheEndOfTheFileIsDamage() {
        assertThatThrownBy(() -> kindOfPartFrom(2 * RANGE_BYTES + 1))
                .isInstanceOf(DamagedFileException.class)
                .hasMessageContaining("ends before byte 600000");
    }

    private Class<?> kindOfPartFrom(int position) throws IOException {
        BatchBuilder builder = new BatchBuilder(disk, RANGE_BYTES, true);
        Batch batch;
        try {
            builder.add(new FileRange(file, position, RANGE_BYTES));
        } finally {
            batch = builder.build(List.of());
            batch.release();
        }
        assertThat(batch.bytes()).isEqualTo(RANGE_BYTES);
        return Iterables.getOnlyElement(batch.parts()).getClass();
    }
}
