package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

@Command(
        name = "status",
        description = "Shows the workers and their disks. Exits with 1 if any is down, full or failing.")
final class StatusCommand extends ClientCommand {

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
        return workers.valueStream().anyMatch(worker -> !problem(worker).isEmpty());
    }

    @Override
    void print(JsonNode answer, PrintWriter out) {
        JsonNode overview = answer.path("overview");
        JsonNode workers = answer.path("workers");
        long answering = workers.valueStream()
                .filter(worker -> worker.path("reachable").asBoolean())
                .count();
        String jobs = Stream.of("running", "finished", "failed", "cancelled", "ended", "expired")
                .map(state -> number(overview, "jobs-" + state) + " " + state)
                .collect(Collectors.joining(", "));
        String space = bytes(overview, "stored-bytes") + " stored, " + bytes(overview, "free-bytes") + " free of "
                + bytes(overview, "capacity-bytes");
        new Table("Workers", answering + " of " + workers.size() + " answer")
                .row("Space", space)
                .row("Jobs", jobs)
                .print(out);
        out.println();
        Table table = new Table("WORKER", "STORED", "FREE", "CAPACITY", "PARTITIONS", "STREAMS", "STATE");
        workers.forEach(worker -> addRow(table, worker));
        table.print(out);
    }

    private static void addRow(Table table, JsonNode worker) {
        String address = text(worker, "address");
        String problem = problem(worker);
        if (!worker.path("reachable").asBoolean()) {
            table.row(address, "-", "-", "-", "-", "-", problem);
            return;
        }
        table.row(
                address + location(worker),
                bytes(worker, "stored-bytes"),
                bytes(worker, "free-bytes"),
                bytes(worker, "capacity-bytes"),
                number(worker, "partitions"),
                number(worker, "open-streams"),
                problem.isEmpty() ? "serving" : problem);
    }

    private static String location(JsonNode worker) {
        String advertised = text(worker, "advertised");
        String zone = text(worker, "zone");
        return (advertised.isEmpty() ? "" : " as " + advertised) + (zone.isEmpty() ? "" : " in " + zone);
    }

    private static String problem(JsonNode worker) {
        if (!worker.path("reachable").asBoolean()) {
            return "unreachable: " + text(worker, "error");
        }
        String unavailableReason = text(worker, "obstacle");
        if (!unavailableReason.isEmpty()) {
            return "takes no new data: " + unavailableReason;
        }
        return worker.path("disks")
                .valueStream()
                .map(disk -> text(disk, "obstacle"))
                .filter(text -> !text.isEmpty())
                .collect(Collectors.joining("; "));
    }
}
