package io.dovetail.api.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.api.net.Transport;
import io.netty.buffer.PoolArenaMetric;
import io.netty.buffer.PooledByteBufAllocator;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a test class that leaves a pooled buffer unreleased. Netty's own detector would only log it, after a GC. */
public final class NoLeaks implements BeforeAllCallback, AfterAllCallback {
    private long before;

    public static long buffersInUse() {
        return ((PooledByteBufAllocator) Transport.BUFFERS)
                .metric().directArenas().stream()
                        .mapToLong(PoolArenaMetric::numActiveAllocations)
                        .sum();
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        before = buffersInUse();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        await().untilAsserted(
                        () -> assertThat(buffersInUse()).as("buffers in use").isLessThanOrEqualTo(before));
    }
}
