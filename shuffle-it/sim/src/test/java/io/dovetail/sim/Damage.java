package io.dovetail.sim;

import io.dovetail.api.Ids;
import io.dovetail.api.block.Block;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** The partitions of one epoch that a change to a worker's file may have damaged. */
record Damage(long epoch, RoaringBitmap partitions) {
    /** Call it before the change. An index or a journal may hold anything of the data files that go with it. */
    static Damage at(Path file, long position, boolean toTheEnd) {
        Path directory = file.getParent();
        String name = file.getFileName().toString();
        RoaringBitmap partitions = new RoaringBitmap();
        if (name.endsWith(".data")) {
            partitions.or(partitionsIn(file, position, toTheEnd ? Long.MAX_VALUE : position));
        } else {
            SimDisk.unchecked(() -> {
                try (Stream<Path> files = Files.list(directory)) {
                    files.filter(other -> other.toString()
                                    .endsWith(name.equals("journal") ? ".data" : name.replace(".index", ".data")))
                            .forEach(data -> partitions.or(partitionsIn(data, 0, Long.MAX_VALUE)));
                }
                return null;
            });
            partitions.add(WITHOUT_BLOCKS);
        }
        return new Damage(Ids.parse(directory.getFileName().toString()).orElseThrow(), partitions);
    }

    /** Stands for the partitions that have no blocks, and so are in no data file. */
    private static final int WITHOUT_BLOCKS = Integer.MAX_VALUE;

    private static RoaringBitmap partitionsIn(Path data, long from, long to) {
        ByteBuf bytes = Unpooled.wrappedBuffer(SimDisk.unchecked(() -> Files.readAllBytes(data)));
        long epoch = Ids.parse(data.getParent().getFileName().toString()).orElseThrow();
        RoaringBitmap partitions = new RoaringBitmap();
        for (int at = 0; at < bytes.writerIndex(); ) {
            boolean isBlock = Block.isValid(bytes, at, epoch);
            int end = at + (isBlock ? Block.length(bytes, at) : 1);
            if (isBlock && end > from && at <= to) {
                partitions.add(Block.partition(bytes, at));
            }
            at = end;
        }
        return partitions;
    }

    boolean touches(Output output) {
        return output.epoch() == epoch
                && partitions.contains(output.pieces.isEmpty() ? WITHOUT_BLOCKS : output.number());
    }
}
