package io.dovetail.worker.membership;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Joiner;
import io.dovetail.api.Ids;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.WorkerState;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;

/**
 * The latest notice of each known worker. Safe for all threads. The file has a line {@code ID INCARNATION VERSION STATE
 * SINCE DRAIN-START DEADLINE HTTP-PORT} for each, with times by this worker's clock.
 */
final class PeerStates {
    private final Map<Long, StateNotice> notices = new LinkedHashMap<>();
    private final SavedFile file;
    private long changes;

    PeerStates(Path path, Executor writer, Set<Long> known) {
        file = new SavedFile(path, "the other workers' states", writer, this::lines);
        file.read(8, words -> {
            StateNotice notice = parse(words);
            if (known.contains(notice.workerId())) {
                notices.put(notice.workerId(), notice);
            }
        });
    }

    private static StateNotice parse(List<String> words) {
        int httpPort = Integer.parseInt(words.get(7));
        checkArgument(httpPort >= 0 && httpPort <= 0xFFFF, "a line has a bad port");
        return new StateNotice(
                SavedFile.parseId(words.get(0)),
                SavedFile.parseId(words.get(1)),
                Long.parseLong(words.get(2)),
                WorkerState.valueOf(words.get(3)),
                Long.parseLong(words.get(4)),
                Long.parseLong(words.get(5)),
                Long.parseLong(words.get(6)),
                httpPort);
    }

    private List<String> lines() {
        return all().stream()
                .map(notice -> Joiner.on(' ')
                        .join(
                                Ids.format(notice.workerId()),
                                Ids.format(notice.incarnation()),
                                notice.version(),
                                notice.state(),
                                notice.since(),
                                notice.drainStart(),
                                notice.deadline(),
                                notice.httpPort()))
                .toList();
    }

    /** The higher version wins. So does a new start that this worker has witnessed, since a clock may go back. */
    synchronized void learn(StateNotice notice, boolean isFirstHand) {
        StateNotice before = notices.get(notice.workerId());
        if (before == null
                || notice.version() > before.version()
                || (isFirstHand && notice.incarnation() != before.incarnation())) {
            notices.put(notice.workerId(), notice);
            changes++;
            file.saveSoon();
        }
    }

    synchronized void forget(long id) {
        if (notices.remove(id) != null) {
            file.saveSoon();
        }
    }

    synchronized Optional<StateNotice> of(long id) {
        return Optional.ofNullable(notices.get(id));
    }

    synchronized List<StateNotice> all() {
        return List.copyOf(notices.values());
    }

    synchronized long changes() {
        return changes;
    }

    void saveIfFailed() {
        file.saveIfFailed();
    }
}
