package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.dovetail.api.Durations;
import io.dovetail.api.Sizes;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.worker.cli.ConnectivityCheck.Finding;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "check", description = "Writes and reads back through each worker, and says what is wrong.")
final class CheckCommand extends ClientCommand {
    private static final Pattern WILDCARD = Pattern.compile("^(0\\.0\\.0\\.0|\\[::])(?=:)");

    @Parameters(
            paramLabel = "HOST:PORT",
            description = "Data ports, as in dovetail.workers. Default: all that the worker at --url knows.")
    private List<String> listed = new ArrayList<>();

    @Override
    JsonNode ask() throws IOException {
        ObjectNode answer = JsonNodeFactory.instance.objectNode();
        ArrayNode workers = answer.putArray("workers");
        List<Finding> findings = listed.isEmpty()
                ? checkKnown()
                : ConnectivityCheck.of(parse(listed), Map.of(), keyOptions, tlsOptions.strict());
        for (Finding finding : findings) {
            ObjectNode worker = workers.addObject().put("address", finding.address());
            worker.put("ok", finding.problem().isEmpty());
            if (!finding.workerId().isEmpty()) {
                worker.put("id", finding.workerId());
            }
            if (!finding.bucketUrl().isEmpty()) {
                worker.put("object-store", finding.bucketUrl());
            }
            if (finding.problem().isEmpty()) {
                worker.put("duration", finding.millis());
            } else {
                worker.put("error", finding.problem());
            }
        }
        return answer;
    }

    private List<Finding> checkKnown() throws CommandException {
        ApiClient api = api();
        ClientTls tls = tlsOptions.knowingOwnWorker();
        List<String> addresses = new ArrayList<>();
        Map<WorkerAddress, String> names = new HashMap<>();
        for (JsonNode worker : api.workers()) {
            if (StatusCommand.hasLeft(worker)) {
                continue;
            }
            String address = reachableAt(text(worker, "address"), api.host());
            String name = worker.path("self").asBoolean() ? api.host() : text(worker, "name");
            addresses.add(address);
            if (tls.isOn() && !name.isEmpty()) {
                names.put(parse(List.of(address)).get(0), name);
            }
        }
        return ConnectivityCheck.of(parse(addresses), names, keyOptions, tls);
    }

    private static List<WorkerAddress> parse(List<String> texts) throws CommandException {
        try {
            return WorkerAddress.parseList(String.join(",", texts));
        } catch (IllegalArgumentException e) {
            String problem = e.getMessage() + ". Expected " + WorkerAddress.EXPECTED_FORM;
            throw CommandException.usage("The list of workers is wrong: " + problem + ".");
        }
    }

    /** Replaces the wildcard address of a worker that does not know its own with the host that was asked. */
    static String reachableAt(String address, String askedHost) {
        return WILDCARD.matcher(address).replaceFirst(Matcher.quoteReplacement(askedHost));
    }

    @Override
    boolean showsProblem(JsonNode answer) {
        return answer.path("workers").valueStream().anyMatch(worker -> worker.has("error"));
    }

    @Override
    void print(JsonNode answer, PrintWriter out) {
        Table table = new Table("WORKER", "ID", "RESULT");
        for (JsonNode worker : answer.path("workers")) {
            String took = Durations.format(number(worker, "duration"));
            String result = worker.has("error")
                    ? "FAILED: " + text(worker, "error")
                    : "ok: wrote and read back " + Sizes.format(RoundTrip.BYTES) + " in " + took
                            + (worker.has("object-store") ? "; " + text(worker, "object-store") + " works" : "");
            table.row(text(worker, "address"), worker.path("id").asText("-"), result);
        }
        table.print(out);
    }
}
