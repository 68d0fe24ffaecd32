package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.dovetail.api.Durations;
import io.dovetail.api.SafeText;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(
        name = "status",
        description =
                "Shows the workers, their disks and the object store. Exits with 1 if any is down, out of service, full or failing. A drained worker that has exited does not count.")
final class StatusCommand extends ClientCommand {
    private static final String SERVING = "serving";
    private static final String OBJECT_STORE = "object-store";

    @Override
    JsonNode ask() throws IOException {
        ApiClient api = api();
        ObjectNode answer = JsonNodeFactory.instance.objectNode();
        answer.set("overview", api.call("GET", "/overview", Map.of(), "capacity-bytes"));
        return answer.set("workers", api.workers());
    }

    @Override
    boolean showsProblem(JsonNode answer) {
        JsonNode workers = answer.path("workers");
        return workers.valueStream()
                .anyMatch(worker -> !hasLeft(worker) && !describe(worker).equals(SERVING));
    }

    /** Whether the worker has exited after a drain. */
    static boolean hasLeft(JsonNode worker) {
        return text(worker, "state").equals("drained")
                && !worker.path("reachable").asBoolean();
    }

    @Override
    void print(JsonNode answer, PrintWriter out) {
        JsonNode overview = answer.path("overview");
        JsonNode workers = answer.path("workers");
        String jobs = Stream.of("running", "finished", "failed", "cancelled", "ended", "expired")
                .map(state -> number(overview, "jobs-" + state) + " " + state)
                .collect(Collectors.joining(", "));
        String free =
                number(overview, "free-bytes") == 0 && workers.valueStream().anyMatch(StatusCommand::reportsNoSize)
                        ? "free space unknown"
                        : bytes(overview, "free-bytes") + " free of " + bytes(overview, "capacity-bytes");
        boolean hasBucket = overview.has(OBJECT_STORE);
        String space = bytes(overview, "stored-bytes") + (hasBucket ? " on disks, " : " stored, ") + free;
        long failed = number(overview, "disks-failed");
        String disks = failed == 0 ? "" : "; " + failed + " of " + number(overview, "disks") + " disks failed";
        Table totals = new Table("Workers", summary(workers)).row("Space", space + disks);
        if (hasBucket) {
            addObjectStore(totals, overview.path(OBJECT_STORE));
        }
        totals.row("Jobs", jobs).print(out);
        out.println();
        Table table = new Table("WORKER", "STORED", "FREE", "CAPACITY", "PARTITIONS", "STREAMS", "STATE");
        workers.forEach(worker -> addRow(table, worker));
        table.print(out);
        printObjectStores(workers, out);
        printOnce(workers, worker -> text(worker.path(OBJECT_STORE), "problem"), out);
        printOnce(workers, worker -> hasLeft(worker) ? "" : text(worker, "advice"), out);
    }

    private static void addObjectStore(Table totals, JsonNode store) {
        long failing = number(store, "workers-failing");
        String state = failing == 0 ? "" : "; failing on " + failing + " of " + number(store, "workers") + " workers";
        String moved =
                bytes(store, "bytes-uploaded") + " uploaded, " + bytes(store, "bytes-downloaded") + " downloaded";
        totals.row("Object store", bytes(store, "stored-bytes") + " stored, " + moved + state)
                .row("Requests", number(store, "requests") + " sent, " + number(store, "errors") + " failed")
                .row("Backup lag", backupLag(store));
    }

    private static void printObjectStores(JsonNode workers, PrintWriter out) {
        List<JsonNode> users =
                workers.valueStream().filter(worker -> worker.has(OBJECT_STORE)).toList();
        if (users.isEmpty()) {
            return;
        }
        Table table = new Table("WORKER", "UPLOADED", "DOWNLOADED", "REQUESTS", "ERRORS", "BACKUP LAG", "OBJECT STORE");
        for (JsonNode worker : users) {
            JsonNode store = worker.path(OBJECT_STORE);
            table.row(
                    text(worker, "address"),
                    bytes(store, "bytes-uploaded"),
                    bytes(store, "bytes-downloaded"),
                    number(store, "requests"),
                    number(store, "errors"),
                    backupLag(store),
                    text(store, "url"));
        }
        out.println();
        table.print(out);
    }

    private static String backupLag(JsonNode store) {
        long millis = number(store, "backup-lag-time");
        return millis == 0 && number(store, "backup-lag-bytes") == 0
                ? "none"
                : bytes(store, "backup-lag-bytes") + ", " + Durations.format(millis) + " behind";
    }

    private static String summary(JsonNode workers) {
        long answering = workers.valueStream()
                .filter(worker -> worker.path("reachable").asBoolean())
                .count();
        long expected = workers.valueStream().filter(worker -> !hasLeft(worker)).count();
        StringBuilder summary = new StringBuilder(answering + " of " + expected + " answer");
        for (String state : List.of("down", "overdue", "restarting", "draining", "drained")) {
            long count = workers.valueStream()
                    .filter(worker -> text(worker, "state").equals(state))
                    .count();
            summary.append(count == 0 ? "" : ", " + count + " " + state);
        }
        return summary.toString();
    }

    /** Prints each remark once, since many workers often fail in the same way. */
    private static void printOnce(JsonNode workers, Function<JsonNode, String> remarkOn, PrintWriter out) {
        Map<String, List<String>> byRemark = new LinkedHashMap<>();
        workers.forEach(worker -> byRemark.computeIfAbsent(remarkOn.apply(worker), remark -> new ArrayList<>())
                .add(text(worker, "address")));
        byRemark.remove("");
        byRemark.forEach((remark, addresses) -> {
            out.println();
            out.println(SafeText.printable(String.join(", ", addresses) + ": " + remark));
        });
    }

    private static void addRow(Table table, JsonNode worker) {
        String address = text(worker, "address");

        if (!worker.path("reachable").asBoolean()) {
            table.row(address, "-", "-", "-", "-", "-", describe(worker));
            return;
        }
        table.row(
                address + location(worker),
                bytes(worker, "stored-bytes"),
                reportsNoSize(worker) ? "-" : bytes(worker, "free-bytes"),
                reportsNoSize(worker) ? "-" : bytes(worker, "capacity-bytes"),
                number(worker, "partitions"),
                number(worker, "open-streams"),
                describe(worker));
    }

    private static boolean reportsNoSize(JsonNode worker) {
        return number(worker, "capacity-bytes") == 0
                && worker.path("disks")
                        .valueStream()
                        .anyMatch(disk -> !disk.path("failed").asBoolean());
    }

    private static String location(JsonNode worker) {
        String advertised = text(worker, "advertised");
        String zone = text(worker, "zone");
        return (advertised.isEmpty() ? "" : " as " + advertised) + (zone.isEmpty() ? "" : " in " + zone);
    }

    private static String describe(JsonNode worker) {
        String state = worker.path("state").asText(worker.path("reachable").asBoolean() ? SERVING : "down");
        if (state.equals(SERVING)) {
            String obstacle = obstacle(worker);
            return obstacle.isEmpty() ? SERVING : obstacle;
        }
        String since = worker.has("state-since")
                ? " since " + Text.time(number(worker, "state-since"))
                : worker.has("error") && worker.has("last-seen")
                        ? ", last seen " + Text.time(number(worker, "last-seen"))
                        : "";
        return state + since + ": " + details(state, worker);
    }

    private static String details(String state, JsonNode worker) {
        if (worker.has("error")) {
            return text(worker, "error");
        }
        JsonNode drain = worker.path("drain");
        String obstacle = text(drain, "obstacle");
        return switch (state) {
            case "draining", "overdue" ->
                bytes(drain, "bytes-left") + " in " + number(drain, "partitions-left") + " partitions left"
                        + (obstacle.isEmpty() ? "" : "; " + obstacle);
            case "drained" -> "it still runs; 'dovetail drain --cancel' with its --url puts it back in service";
            default -> "it is about to stop";
        };
    }

    private static String obstacle(JsonNode worker) {
        String unavailableReason = text(worker, "obstacle");
        if (!unavailableReason.isEmpty()) {
            return "takes no new data: " + unavailableReason;
        }
        Stream<String> ofDisks = worker.path("disks").valueStream().map(disk -> text(disk, "obstacle"));
        String ofBucket = text(worker.path(OBJECT_STORE), "problem").isEmpty() ? "" : "its object store is failing";
        return Stream.concat(ofDisks, Stream.of(ofBucket))
                .filter(text -> !text.isEmpty())
                .collect(Collectors.joining("; "));
    }
}
