package io.dovetail.sim;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.Block;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Transport;
import io.dovetail.master.core.model.PartitionLocation;
import io.netty.buffer.ByteBuf;
import java.util.List;

/** Writes an output with the real writer, a frame at each step, and then commits it. */
final class WritingTask extends Task {
    final Output output;

    private final PartitionWriter writer;
    private final BlockEncoder encoder;
    private int nextPiece;

    WritingTask(Clock clock, ShuffleClient client, Output output, long result) {
        super(clock, client);
        this.output = output;
        PartitionLocation placed = output.placed;
        PartitionSpec spec = new PartitionSpec(placed.number(), result, Output.SUBPARTITIONS, placed.name());
        encoder = new BlockEncoder(output.epoch(), output.number(), Codec.NONE);
        writer = new PartitionWriter(client, placed.job(), spec, placed.planned());
        writer.reportDelaysAs("a writer");
        writer.start();
        stepSoon();
    }

    @Override
    void step() {
        countStep();
        if (nextPiece == output.pieces.size()) {
            writer.commit(output.endMark, output.sizes).whenComplete((done, cause) -> clock.after(0, () -> end(cause)));
            return;
        }
        writer.write(nextFrame()).whenComplete((done, cause) -> {
            if (cause == null) {
                stepSoon();
            } else {
                clock.after(0, () -> end(cause));
            }
        });
    }

    private ByteBuf nextFrame() {
        int end = Math.min(output.pieces.size(), nextPiece + output.shape.blocksPerFrame());
        List<Output.Piece> pieces = output.pieces.subList(nextPiece, end);
        nextPiece = end;
        int bytes = pieces.stream()
                .mapToInt(piece -> Block.HEADER_BYTES + piece.length())
                .sum();
        ByteBuf frame = Transport.BUFFERS.directBuffer(BlockEncoder.capacityFor(bytes));
        pieces.forEach(piece -> encoder.append(frame, piece.subpartition(), false, piece.content()));
        return frame;
    }

    @Override
    void cleanUp(boolean succeeded) {
        if (!succeeded) {
            writer.abort();
        }
        writer.close();
    }
}
