package io.dovetail.api.client;

import io.dovetail.api.net.Loop;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Asks the engine whether the producers of missing partitions have ended, since only then is something wrong. It asks
 * about one channel at a time, in turn, so that a wide exchange does not flood the scheduler. One channel of a lost
 * worker is enough to have all its partitions declared lost. Confined to the client's loop.
 */
final class ProducerWatch {
    private static final long INTERVAL_MILLIS = 1_000;

    private final Loop loop;
    private final PartitionReader.Producers producers;
    private long millisSinceRequest;
    private int lastChannel = -1;
    private boolean isAsking;

    ProducerWatch(Loop loop, PartitionReader.Producers producers) {
        this.loop = loop;
        this.producers = producers;
    }

    void tick(long millis, List<ChannelProgress> unassigned) {
        millisSinceRequest += millis;
        if (isAsking || millisSinceRequest < INTERVAL_MILLIS) {
            return;
        }
        millisSinceRequest = 0;
        unassigned.stream()
                .filter(progress -> progress.awaitsProducer)
                .min(Comparator.comparing(
                        progress -> progress.range.channel() - lastChannel - 1, Integer::compareUnsigned))
                .ifPresent(this::ask);
    }

    private void ask(ChannelProgress progress) {
        isAsking = true;
        lastChannel = progress.range.channel();
        BiConsumer<Boolean, @Nullable Throwable> onAnswer = (hasEnded, failure) -> {
            isAsking = false;
            if (failure == null && hasEnded) {
                progress.onProducerEnded();
            }
        };
        producers.hasEnded(lastChannel).whenCompleteAsync(onAnswer, loop);
    }
}
