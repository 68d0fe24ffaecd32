package io.dovetail.worker.rest;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.ObjectStoreInfo;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.wire.StateMessages.DrainProgress;
import io.dovetail.worker.cluster.ClusterView;
import io.dovetail.worker.cluster.WorkerCondition;
import io.dovetail.worker.cluster.WorkerView;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class ObjectStoreJsonTest {
    private static final String URL = "s3://shuffle/a";
    private static final String EPOCH = "00000000005a5519";
    private static final String PROBLEM = "cannot read /data/epochs/" + EPOCH + "/0.data: it is missing";

    private static final WorkerView PLAIN = worker("", Optional.empty());
    private static final WorkerView WORKING =
            worker("", Optional.of(new ObjectStoreInfo(URL, "", Map.of(1L, 100L, 2L, 20L), 1, 2, 3, 4, 5, 900)));
    private static final WorkerView FAILING = worker(
            "/data is full; " + PROBLEM,
            Optional.of(new ObjectStoreInfo(URL, PROBLEM, Map.of(1L, 70L, 2L, 30L, 3L, 4L), 10, 20, 30, 40, 50, 600)));

    @Test
    void theTotalsCountEachUploaderOnceAndTakeTheLongestLag() {
        assertThat(overview(PLAIN, WORKING, FAILING).get("object-store").toString())
                .isEqualTo("""
                {"workers":2,"workers-failing":1,"stored-bytes":134,"bytes-uploaded":11,"bytes-downloaded":22,\
                "requests":33,"errors":44,"backup-lag-bytes":55,"backup-lag-time":900}""");
        assertThat(workers(Principal.ADMIN, WORKING).findValue("object-store").toString())
                .isEqualTo("""
                {"url":"s3://shuffle/a","problem":"","stored-bytes":120,"bytes-uploaded":1,"bytes-downloaded":2,\
                "requests":3,"errors":4,"backup-lag-bytes":5,"backup-lag-time":900}""");
    }

    @Test
    void withoutABucketThereIsNoSuchField() {
        assertThat(overview(PLAIN).findValue("object-store")).isNull();
        assertThat(workers(Principal.ADMIN, PLAIN).findValue("object-store")).isNull();
    }

    @Test
    void aTenantLearnsThatThereIsAProblemButNotWhich() {
        assertThat(workers(Principal.VIEWER, FAILING).findValuesAsText("problem"))
                .containsExactly(PROBLEM);

        JsonNode seen = workers(new Principal("etl"), WORKING, FAILING);
        assertThat(seen.toString()).doesNotContain(EPOCH).contains("/data is full");
        assertThat(seen.findValuesAsText("problem")).map(String::isEmpty).containsExactly(true, false);
    }

    private static JsonNode overview(WorkerView... workers) {
        JsonNode json = ServiceJson.overview(new ClusterView(List.of(workers), 0, 0, Principal.ADMIN));
        return CheckedClient.check("GET", "/overview", 200, json);
    }

    private static JsonNode workers(Principal viewer, WorkerView... workers) {
        JsonNode json = ServiceJson.workers(new ClusterView(List.of(workers), 0, 0, viewer));
        return CheckedClient.check("GET", "/workers", 200, json);
    }

    private static WorkerView worker(String obstacle, Optional<ObjectStoreInfo> store) {
        WorkerInfo info =
                new WorkerInfo(1, 0, 0, 7471, WorkerLocation.UNKNOWN, obstacle, 0, 0, 0, 0, List.of(), Map.of(), store);
        WorkerCondition serving = new WorkerCondition(
                WorkerCondition.State.SERVING, 0, Optional.empty(), DrainProgress.NONE, Optional.empty());
        return new WorkerView(
                OptionalLong.of(1),
                "worker:7470",
                false,
                null,
                info,
                Optional.empty(),
                serving,
                OptionalLong.of(0),
                List.of());
    }
}
