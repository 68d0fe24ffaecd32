package io.dovetail.conformance;

import org.apache.flink.streaming.api.datastream.DataStream;

/** Flink's ways of sending records from one vertex to the next. */
enum Exchange {
    HASH,
    REBALANCE,
    RESCALE,
    FORWARD,
    GLOBAL,
    BROADCAST,
    /** Unlike a rebalance, it puts each item into the same subpartition in every run, and leaves some empty. */
    CUSTOM;

    DataStream<Item> of(DataStream<Item> items) {
        return switch (this) {
            case HASH -> items.keyBy(item -> item.sequence);
            case REBALANCE -> items.rebalance();
            case RESCALE -> items.rescale();
            case FORWARD -> items.forward();
            case GLOBAL -> items.global();
            case BROADCAST -> items.broadcast();
            case CUSTOM ->
                items.partitionCustom((Integer key, int targets) -> key * 2 % targets, item -> item.sequence);
        };
    }
}
