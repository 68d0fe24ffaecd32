package io.dovetail.worker.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.worker.store.Shortage;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MetersTest {
    private final Meters meters = new Meters();

    @Test
    void tenantsBeyondTheLimitAreCountedTogether() {
        for (int i = 0; i < Meters.MAX_TENANTS + 10; i++) {
            meters.of("tenant" + i).written.add(3);
        }

        assertThat(meters.byTenant()).hasSize(Meters.MAX_TENANTS + 1);
        assertThat(meters.byTenant().get(Meters.OTHERS).bytesWritten()).isEqualTo(30);
        assertThat(meters.register("tenant0")).isEqualTo("tenant0");
    }

    @Test
    void aRefusalCountsByWhatWasShort() {
        TenantMeter meter = meters.of("etl");

        Stream.of(Reason.NO_ROOM, Reason.TOO_LARGE, Reason.BUSY, Reason.RELEASED)
                .forEach(reason -> meter.onRefused(new RefusedException(reason, "why")));

        assertThat(Stream.of(Shortage.values()).map(meter::refusals)).containsExactly(0L, 2L, 1L);
    }

    @Test
    void aBucketIncludesItsBound() {
        List.of(0L, 1L, 2L, 5L, 60_001L).forEach(meters.commits::observe);

        assertThat(meters.commits.counts()).startsWith(2, 2, 0).endsWith(0, 1);
        assertThat(meters.commits.sumMillis()).isEqualTo(60_009);
    }
}
