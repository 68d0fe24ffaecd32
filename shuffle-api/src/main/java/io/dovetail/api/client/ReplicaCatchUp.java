package io.dovetail.api.client;

import io.dovetail.api.Failures;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.Block;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.ReadMessages.Missing;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.Done;
import io.netty.buffer.ByteBuf;
import java.io.EOFException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads an unfinished partition from one replica, and passes the buffers to a lagging one. Confined to the loop. */
final class ReplicaCatchUp implements StreamHandler {
    private static final int WINDOW_BYTES = 512 * 1024;

    private final ReplicaWriter target;
    private final Read read;
    private Connection.@Nullable Stream stream;
    private long credit = WINDOW_BYTES;

    ReplicaCatchUp(ReplicaWriter target, long epoch, PartitionSpec spec, int fromBlock) {
        this.target = target;
        Selection whole = new Selection(RoaringBitmap.bitmapOf(spec.number()), 0, spec.subpartitions() - 1);
        this.read = new Read(epoch, Mode.SO_FAR, List.of(whole), Map.of(spec.number(), fromBlock));
    }

    void start(Connection source) {
        if (source.isClosed()) {
            onFailure(new EOFException("the connection was closed"));
            return;
        }
        stream = source.open(read, this);
        stream.send(new Credit(WINDOW_BYTES));
    }

    void onForwarded(int bytes) {
        if (stream != null && credit < WINDOW_BYTES) {
            credit += bytes;
            stream.send(new Credit(bytes));
        }
    }

    void cancel() {
        if (stream != null) {
            stream.cancel();
        }
    }

    @Override
    public boolean expectsBlocks(int length) {
        return credit > 0;
    }

    @Override
    public void onBlocks(ByteBuf blocks) throws IOException {
        credit -= blocks.readableBytes();
        for (int at = 0; at < blocks.writerIndex(); at += Block.length(blocks, at)) {
            if (!Block.isValid(blocks, at, read.epoch())) {
                blocks.release();
                throw new IOException("a block has a bad checksum");
            }
        }
        target.offer(UnackedFrames.Frame.of(blocks));
    }

    @Override
    public void onMessage(Message message) throws IOException {
        if (message instanceof Missing missing) {
            throw new IOException(missing.reason());
        } else if (message instanceof Done) {
            target.onCaughtUp();
        }
    }

    @Override
    public void onFailure(Throwable cause) {
        target.onFailure(new IOException("catching up from another replica failed: " + Failures.describe(cause)));
    }
}
