package io.dovetail.worker.rest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import io.dovetail.api.Ids;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.worker.cluster.ClusterView;
import io.dovetail.worker.cluster.WorkerView;
import java.util.List;
import java.util.function.ToLongFunction;

/** The bodies of {@code /overview} and {@code /workers}. */
final class ServiceJson {
    private ServiceJson() {}

    static ObjectNode overview(ClusterView service) {
        List<WorkerInfo> facts = service.facts();
        Multiset<JobState> states = EnumMultiset.create(JobState.class);
        service.runs().forEach(listing -> states.add(listing.summary().state()));
        return JsonNodeFactory.instance
                .objectNode()
                .put("workers", service.workers().size())
                .put("workers-unreachable", service.unreachable())
                .put("capacity-bytes", sum(facts, WorkerInfo::capacityBytes))
                .put("free-bytes", sum(facts, WorkerInfo::freeBytes))
                .put("stored-bytes", sum(facts, WorkerInfo::totalStoredBytes))
                .put("partitions", sum(facts, WorkerInfo::partitions))
                .put("jobs-running", states.count(JobState.RUNNING))
                .put("jobs-finished", states.count(JobState.FINISHED))
                .put("jobs-failed", states.count(JobState.FAILED))
                .put("jobs-cancelled", states.count(JobState.CANCELED))
                .put("jobs-ended", states.count(JobState.ENDED))
                .put("jobs-expired", states.count(JobState.EXPIRED));
    }

    private static long sum(List<WorkerInfo> workers, ToLongFunction<WorkerInfo> figure) {
        return workers.stream().mapToLong(figure).sum();
    }

    static ObjectNode workers(ClusterView service) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        ArrayNode workers = json.putArray("workers");
        service.workers().forEach(worker -> describe(worker, workers.addObject()));
        return json;
    }

    private static void describe(WorkerView worker, ObjectNode json) {
        worker.id().ifPresent(id -> json.put("id", Ids.format(id)));
        json.put("address", worker.address()).put("self", worker.self()).put("reachable", worker.reachable());
        if (worker.endpoint() != null) {
            json.put("name", worker.endpoint().name());
        }
        worker.lastSeen().ifPresent(time -> json.put("last-seen", time));
        WorkerInfo facts = worker.facts();
        if (facts == null) {
            json.put("error", worker.error());
            return;
        }
        json.put("zone", facts.site().zone());
        facts.site().advertised().ifPresent(address -> json.put("advertised", address.toString()));
        ArrayNode disks = json.put("http-port", facts.httpPort())
                .put("timestamp", facts.time())
                .put("start-time", facts.startTime())
                .put("obstacle", facts.obstacle())
                .put("capacity-bytes", facts.capacityBytes())
                .put("free-bytes", facts.freeBytes())
                .put("stored-bytes", facts.totalStoredBytes())
                .put("bytes-written", facts.bytesWritten())
                .put("bytes-read", facts.bytesRead())
                .put("partitions", facts.partitions())
                .put("open-streams", facts.openStreams())
                .putArray("disks");
        facts.disks()
                .forEach(disk -> disks.addObject()
                        .put("path", disk.path())
                        .put("capacity-bytes", disk.capacityBytes())
                        .put("free-bytes", disk.freeBytes())
                        .put("obstacle", disk.obstacle()));
    }
}
