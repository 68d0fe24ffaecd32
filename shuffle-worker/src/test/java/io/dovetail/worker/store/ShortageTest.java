package io.dovetail.worker.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.dovetail.api.wire.RefusedException;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class ShortageTest {
    @Test
    void eachLimitOnMetadataIsAShortageOfMemory() {
        MetadataLimiter limiter = new MetadataLimiter(0);
        List<ThrowingCallable> requests = List.of(
                () -> limiter.takeEpoch("etl"),
                () -> limiter.takePartition("etl"),
                () -> limiter.takeForLeases("etl", 1));

        assertThat(requests)
                .allSatisfy(request -> assertThat(Shortage.of(catchThrowableOfType(RefusedException.class, request)))
                        .contains(Shortage.MEMORY));
    }
}
