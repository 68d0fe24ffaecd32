package io.dovetail.worker.history;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import io.dovetail.api.history.StoredJob;
import io.dovetail.worker.cluster.RunId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Lists the stored jobs in order of their last change, so a peer fetches only what is new. Safe for all threads. */
final class JobChangeLog {
    /** Keeps a page of the largest summaries within one message. */
    private static final int PAGE = 500;

    /** {@code changes} is where the next page starts. */
    record Page(List<StoredJob> storedJobs, long changes, boolean more) {}

    private final NavigableMap<Long, StoredJob> byChange = new TreeMap<>();
    private final Table<Long, String, Long> changeByRunAndTenant = HashBasedTable.create(16, 1);
    private long changes;

    synchronized void put(StoredJob storedJob) {
        remove(RunId.of(storedJob));
        byChange.put(++changes, storedJob);
        changeByRunAndTenant.put(storedJob.summary().run(), storedJob.summary().tenant(), changes);
    }

    /** Peers are not told of a removal, since each entry carries its own expiry time. */
    synchronized void remove(RunId id) {
        Long change = changeByRunAndTenant.remove(id.run(), id.tenant());
        if (change != null) {
            byChange.remove(change);
        }
    }

    synchronized List<RunId> recordsOf(long run) {
        return changeByRunAndTenant.row(run).keySet().stream()
                .map(tenant -> new RunId(tenant, run))
                .toList();
    }

    synchronized Page after(long change) {
        List<StoredJob> page = new ArrayList<>();
        for (Map.Entry<Long, StoredJob> entry : byChange.tailMap(change, false).entrySet()) {
            if (page.size() == PAGE) {
                return new Page(page, entry.getKey() - 1, true);
            }
            page.add(entry.getValue());
        }
        return new Page(page, changes, false);
    }

    synchronized List<StoredJob> all() {
        return new ArrayList<>(byChange.values());
    }
}
