package io.dovetail.worker.history;

import io.dovetail.api.history.Listing;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The listings of this worker in the order of their last change, so that a peer fetches only what is new to it. */
final class Feed {
    /** Keeps a page of the largest summaries within one message. */
    private static final int PAGE = 500;

    /** {@code changes} is where the next page starts. */
    record Page(List<Listing> listings, long changes, boolean more) {}

    private final NavigableMap<Long, Listing> byChange = new TreeMap<>();
    private final Map<Long, Long> changeOfRun = new HashMap<>();
    private long changes;

    synchronized void put(Listing listing) {
        remove(listing.summary().run());
        byChange.put(++changes, listing);
        changeOfRun.put(listing.summary().run(), changes);
    }

    /** Peers are not told, since a listing says when it ends. */
    synchronized void remove(long run) {
        Long change = changeOfRun.remove(run);
        if (change != null) {
            byChange.remove(change);
        }
    }

    synchronized Page after(long change) {
        List<Listing> page = new ArrayList<>();
        for (Map.Entry<Long, Listing> entry : byChange.tailMap(change, false).entrySet()) {
            if (page.size() == PAGE) {
                return new Page(page, entry.getKey() - 1, true);
            }
            page.add(entry.getValue());
        }
        return new Page(page, changes, false);
    }

    synchronized List<Listing> all() {
        return new ArrayList<>(byChange.values());
    }
}
