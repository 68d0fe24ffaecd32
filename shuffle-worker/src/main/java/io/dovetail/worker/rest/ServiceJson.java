package io.dovetail.worker.rest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.ObjectStoreInfo;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.history.WorkerInfo.DiskInfo;
import io.dovetail.api.wire.StateMessages.DrainProgress;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.worker.cluster.ClusterView;
import io.dovetail.worker.cluster.Redaction;
import io.dovetail.worker.cluster.WorkerCondition;
import io.dovetail.worker.cluster.WorkerView;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToLongFunction;

/** Writes the JSON of {@code /overview} and {@code /workers}. */
final class ServiceJson {
    private ServiceJson() {}

    static ObjectNode overview(ClusterView view) {
        List<WorkerInfo> info = view.workerInfos();
        // A worker that drains takes no more data, so its space is of no use to jobs.
        List<WorkerInfo> serving = view.workers().stream()
                .filter(worker -> worker.condition().state() == WorkerCondition.State.SERVING)
                .map(WorkerView::info)
                .filter(Objects::nonNull)
                .toList();
        Multiset<JobState> states = EnumMultiset.create(JobState.class);
        view.runs().forEach(storedJob -> states.add(storedJob.summary().state()));
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        Principal caller = view.viewer();
        json.putObject("caller")
                .put("name", caller.name())
                .put("sees-all-jobs", caller.maySeeAll())
                .put("may-read-metrics", caller.mayMonitor())
                .put("may-change", caller.mayChange());
        long expected = view.workers().stream()
                .filter(worker -> worker.reachable() || worker.isMissing())
                .count();
        json.put("workers", expected).put("workers-unreachable", view.unreachable());
        for (WorkerCondition.State state : WorkerCondition.State.values()) {
            json.put(
                    "workers-" + state.label(),
                    view.workers().stream()
                            .filter(worker -> worker.condition().state() == state)
                            .count());
        }
        List<ObjectStoreInfo> stores =
                info.stream().flatMap(worker -> worker.objectStore().stream()).toList();
        if (!stores.isEmpty()) {
            describeTotals(stores, json.putObject("object-store"));
        }
        return json.put("disks", sum(info, worker -> worker.disks().size()))
                .put(
                        "disks-failed",
                        sum(
                                info,
                                worker -> worker.disks().stream()
                                        .filter(DiskInfo::hasFailed)
                                        .count()))
                .put("capacity-bytes", sum(serving, WorkerInfo::capacityBytes))
                .put("free-bytes", sum(serving, WorkerInfo::freeBytes))
                .put("stored-bytes", sum(info, WorkerInfo::totalStoredBytes))
                .put("partitions", sum(info, WorkerInfo::partitions))
                .put("jobs-running", states.count(JobState.RUNNING))
                .put("jobs-finished", states.count(JobState.FINISHED))
                .put("jobs-failed", states.count(JobState.FAILED))
                .put("jobs-cancelled", states.count(JobState.CANCELED))
                .put("jobs-ended", states.count(JobState.ENDED))
                .put("jobs-expired", states.count(JobState.EXPIRED));
    }

    private static <T> long sum(List<T> items, ToLongFunction<T> figure) {
        return items.stream().mapToLong(figure).sum();
    }

    private static void describeTotals(List<ObjectStoreInfo> stores, ObjectNode json) {
        json.put("workers", stores.size())
                .put("workers-failing", sum(stores, store -> store.problem().isEmpty() ? 0 : 1));
        putFigures(stores, json);
    }

    private static void putFigures(List<ObjectStoreInfo> stores, ObjectNode json) {
        // Several workers may know the same uploads, so each uploader's count once.
        Map<Long, Long> byUploader = new HashMap<>();
        stores.forEach(store -> store.storedBytes().forEach((id, bytes) -> byUploader.merge(id, bytes, Math::max)));
        json.put(
                        "stored-bytes",
                        byUploader.values().stream().mapToLong(Long::longValue).sum())
                .put("bytes-uploaded", sum(stores, ObjectStoreInfo::bytesUploaded))
                .put("bytes-downloaded", sum(stores, ObjectStoreInfo::bytesDownloaded))
                .put("requests", sum(stores, ObjectStoreInfo::requests))
                .put("errors", sum(stores, ObjectStoreInfo::errors))
                .put("backup-lag-bytes", sum(stores, ObjectStoreInfo::backupLagBytes))
                .put(
                        "backup-lag-time",
                        stores.stream()
                                .mapToLong(ObjectStoreInfo::backupLagMillis)
                                .max()
                                .orElse(0));
    }

    static ObjectNode workers(ClusterView view) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        ArrayNode workers = json.putArray("workers");
        view.workers().forEach(worker -> describe(worker, view.viewer(), workers.addObject()));
        return json;
    }

    private static void describe(WorkerView worker, Principal viewer, ObjectNode json) {
        worker.id().ifPresent(id -> json.put("id", Ids.format(id)));
        json.put("address", worker.address()).put("self", worker.self()).put("reachable", worker.reachable());
        if (worker.endpoint() != null) {
            json.put("name", worker.endpoint().name());
        }
        worker.lastSeen().ifPresent(time -> json.put("last-seen", time));
        describe(worker.condition(), viewer, json);
        WorkerInfo answer = worker.info();
        if (answer == null) {
            return;
        }
        WorkerInfo info = Redaction.asSeenBy(viewer, answer);
        json.put("zone", info.location().zone());
        info.location().advertised().ifPresent(address -> json.put("advertised", address.toString()));
        ArrayNode disks = json.put("http-port", info.httpPort())
                .put("timestamp", info.time())
                .put("start-time", info.startTime())
                .put("obstacle", info.unavailableReason())
                .put("capacity-bytes", info.capacityBytes())
                .put("free-bytes", info.freeBytes())
                .put("stored-bytes", info.totalStoredBytes())
                .put("bytes-written", info.bytesWritten())
                .put("bytes-read", info.bytesRead())
                .put("partitions", info.partitions())
                .put("open-streams", info.openStreams())
                .putArray("disks");
        info.disks()
                .forEach(disk -> disks.addObject()
                        .put("path", disk.path())
                        .put("capacity-bytes", disk.capacityBytes())
                        .put("free-bytes", disk.freeBytes())
                        .put("failed", disk.hasFailed())
                        .put("obstacle", disk.unavailableReason()));
        info.objectStore()
                .ifPresent(store -> putFigures(
                        List.of(store),
                        json.putObject("object-store").put("url", store.url()).put("problem", store.problem())));
    }

    private static void describe(WorkerCondition condition, Principal viewer, ObjectNode json) {
        json.put("state", condition.state().label());
        if (condition.since() != 0) {
            json.put("state-since", condition.since());
        }
        condition
                .problem()
                .ifPresent(problem -> json.put("error", problem.text()).put("advice", problem.advice()));
        StateNotice notice = condition.notice().orElse(null);
        if (notice != null && notice.httpPort() != 0) {
            json.put("http-port", notice.httpPort());
        }
        if (notice != null && condition.state().isOfDrain()) {
            DrainProgress left = condition.drain().asSeenBy(viewer);
            ObjectNode drain = json.putObject("drain")
                    .put("bytes-left", left.bytesLeft())
                    .put("partitions-left", left.partitionsLeft())
                    .put("start-time", notice.drainStart())
                    .put("obstacle", left.obstacle());
            if (notice.deadline() != 0) {
                drain.put("deadline", notice.deadline());
            }
        }
    }
}
