package io.dovetail.worker.cluster;

import io.dovetail.api.Endpoint;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.history.WorkerInfo;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One worker as a scan found it.
 *
 * @param endpoint null for this worker, and for a name that does not resolve
 * @param info null if it did not answer, and {@code error} then says why
 * @param owners the owner of each epoch that it stores, unless its version does not report them
 * @param jobs the job records that it had when it last answered
 */
public record WorkerView(
        OptionalLong id,
        String address,
        boolean self,
        @Nullable Endpoint endpoint,
        @Nullable WorkerInfo info,
        Optional<Map<Long, String>> owners,
        String error,
        OptionalLong lastSeen,
        Collection<StoredJob> jobs) {

    static WorkerView unresolved(String name, String error) {
        OptionalLong unknown = OptionalLong.empty();
        return new WorkerView(unknown, name, false, null, null, Optional.empty(), error, unknown, List.of());
    }

    public boolean reachable() {
        return info != null;
    }
}
