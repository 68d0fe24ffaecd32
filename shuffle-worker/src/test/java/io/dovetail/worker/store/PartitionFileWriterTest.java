package io.dovetail.worker.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.wire.WriteMessages.Open;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PartitionFileWriterTest {
    @Test
    void runningOutOfMemoryFailsAWriteAndFreesItsFrame(@TempDir Path directory) throws IOException {
        Files.writeString(directory.resolve("dovetail.properties"), "format=1\n");
        FileAccess access = (file, options) -> {
            if (file.toString().endsWith(".data")) {
                throw new OutOfMemoryError("Cannot reserve direct buffer memory");
            }
            return FileChannel.open(file, options);
        };
        Disk disk = new Disk(directory, Runnable::run, access, 16 << 20, 16);
        ByteBuf frame = Unpooled.buffer(BlockEncoder.capacityFor(1));
        new BlockEncoder(1, 0, Codec.NONE).append(frame, 0, false, ByteBuffer.allocate(1));
        Open open = new Open(1, 60_000, new PartitionSpec(0, 0, 1, new byte[1]), 0, 0, Open.NO_MERGE_GROUP);

        try (PartitionStore store =
                new PartitionStore(64 << 20, new Quotas(Quotas.UNLIMITED, Quotas.UNLIMITED), Set::of)) {
            store.add(disk);
            assertThat(store.open(Principal.ADMIN, open).append(frame)).isCompletedExceptionally();
            assertThat(frame.refCnt()).isZero();
        }
    }
}
