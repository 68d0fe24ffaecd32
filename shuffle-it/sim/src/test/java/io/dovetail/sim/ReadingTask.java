package io.dovetail.sim;

import io.dovetail.api.block.Block;
import io.dovetail.api.client.PartitionLostException;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.ReadEvent;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.SubpartitionRange;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads with the real reader, and checks that it gets exactly the committed blocks, once and in order. */
final class ReadingTask extends Task {
    private static final byte[] SCRATCH = new byte[Block.MAX_CONTENT_BYTES];

    final List<Output> inputs;

    private final PartitionReader reader;
    private final List<Deque<Output.Piece>> expected = new ArrayList<>();
    private final Set<Integer> endedChannels = new HashSet<>();
    private boolean waiting = true;

    ReadingTask(Clock clock, ShuffleClient client, List<Output> inputs, int first, int last) {
        this(clock, client, inputs, first, last, null);
    }

    /** With {@code producers}, the inputs need not be committed yet. */
    ReadingTask(
            Clock clock,
            ShuffleClient client,
            List<Output> inputs,
            int first,
            int last,
            PartitionReader.Producers producers) {
        super(clock, client);
        this.inputs = inputs;
        List<SubpartitionRange> sources = new ArrayList<>();
        for (Output input : inputs) {
            sources.add(new SubpartitionRange(
                    sources.size(),
                    input.placed.job(),
                    input.number(),
                    first,
                    last,
                    input.placed.planned(),
                    input.placed.fencingToken()));
            expected.add(input.pieces.stream()
                    .filter(piece -> piece.isFor(first, last))
                    .collect(Collectors.toCollection(ArrayDeque::new)));
        }
        reader = new PartitionReader(client, inputs.size(), this::onAvailable);
        reader.reportDelaysAs("a reader");
        if (producers != null) {
            reader.expectRunning(producers);
        }
        reader.read(sources);
    }

    /** It polls only when told to, so a lost notification shows as an endless wait. */
    private void onAvailable() {
        if (waiting) {
            waiting = false;
            stepSoon();
        }
    }

    @Override
    void step() {
        ReadEvent event;
        try {
            event = reader.poll();
        } catch (IOException e) {
            end(e);
            return;
        }
        if (event == null) {
            waiting = true;
            return;
        }
        if (event instanceof ReadEvent.Blocks blocks) {
            check(blocks);
            reader.recycle(blocks);
            countStep();
        } else {
            check((ReadEvent.Ended) event);
        }
        if (endedChannels.size() == inputs.size()) {
            end(null);
        } else {
            stepSoon();
        }
    }

    private void check(ReadEvent.Blocks blocks) {
        ByteBuf bytes = blocks.bytes();
        int at = 0;
        for (int channel : blocks.channels()) {
            Output.Piece piece = expected.get(channel).poll();
            require(piece != null, channel, "a block too many");
            require(decodes(bytes, at), channel, "a block that cannot be decoded");
            require(
                    Block.subpartition(bytes, at) == piece.subpartition()
                            && piece.content().equals(ByteBuffer.wrap(SCRATCH, 0, Block.contentLength(bytes, at))),
                    channel,
                    "other bytes than were committed");
            at += Block.length(bytes, at);
        }
        require(at == bytes.writerIndex(), blocks.channels()[0], "bytes of no channel");
    }

    private static boolean decodes(ByteBuf bytes, int at) {
        try {
            Block.decode(bytes, at, SCRATCH);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private void check(ReadEvent.Ended ended) {
        for (int channel : ended.channels()) {
            require(expected.get(channel).isEmpty(), channel, "an early end");
            require(endedChannels.add(channel), channel, "a second end");
            require(ended.endMark() == inputs.get(channel).endMark, channel, "a wrong end mark");
        }
    }

    private void require(boolean holds, int channel, String what) {
        if (!holds) {
            throw new AssertionError("A reader of " + inputs.get(channel) + " got " + what);
        }
    }

    /** The input that the task's failure blames. No other kind of failure makes Flink run a producer again. */
    Output lostInput() {
        if (failure() instanceof PartitionLostException lost) {
            return inputs.get(lost.channel());
        }
        throw new AssertionError("A reader did not fail with the loss of a partition", failure());
    }

    @Override
    void cleanUp(boolean succeeded) {
        reader.close();
    }
}
