package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.api.SafeText;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "drain",
        description = "Moves the data of the worker at --url to the others, and follows that until the worker is"
                + " drained. Exits with 1 if it is cancelled, overdue, or without a deadline held up for 30 s.")
final class DrainCommand extends ClientCommand {
    private static final String PATH = "/drain";
    private static final Duration POLL = Duration.ofMillis(250);
    private static final long REPORT_MILLIS = 2_000;
    private static final long BLOCKED_MILLIS = 30_000;

    /** How long to keep polling a silent worker, which resumes its drain when it is restarted. */
    private static final Duration MAX_OUTAGE = Duration.ofSeconds(30);

    @Option(
            names = "--deadline",
            paramLabel = "TIME",
            description = "How long from now the machine has, as '2 min'. Past that the drain is overdue, and goes on.")
    private @Nullable String deadline;

    @Option(names = "--cancel", description = "Stop the drain, or undo a finished one: the worker serves again.")
    private boolean cancel;

    private boolean wasDrained;

    @Override
    JsonNode ask() throws IOException {
        if (deadline != null && (cancel || deadline.isBlank())) {
            throw CommandException.usage(
                    cancel ? "--cancel takes no --deadline." : "--deadline needs a time, such as '2 min'.");
        }
        ApiClient api = api();
        Map<String, String> parameters = Map.of("deadline", deadline == null ? "" : deadline);
        JsonNode drain = api.call(cancel ? "DELETE" : "POST", PATH, parameters, "state");
        wasDrained = is(drain, "drained");
        return follow(api, drain);
    }

    private JsonNode follow(ApiClient api, JsonNode drain) throws CommandException {
        String reported = "";
        long reportAt = 0;
        while (is(drain, "draining") && !drain.path("overdue").asBoolean() && !isBlocked(drain)) {
            long now = number(drain, "timestamp");
            if (now >= reportAt && !reported.equals(describe(drain))) {
                reported = describe(drain);
                reportAt = now + REPORT_MILLIS;
                Main.complain(spec, "Draining: " + reported);
            }
            drain = poll(api);
        }
        return drain;
    }

    private static JsonNode poll(ApiClient api) throws CommandException {
        long start = System.nanoTime();
        while (true) {
            Uninterruptibles.sleepUninterruptibly(POLL);
            try {
                return api.call("GET", PATH, Map.of());
            } catch (CommandException e) {
                if (e.exit != Exit.UNREACHABLE) {
                    throw e;
                }
                if (System.nanoTime() - start > MAX_OUTAGE.toNanos()) {
                    String problem = "The worker stopped answering before it said that it was drained."
                            + " Restart it, and the drain goes on. ";
                    throw new CommandException(Exit.UNREACHABLE, problem + e.getMessage());
                }
            }
        }
    }

    private static boolean is(JsonNode drain, String state) {
        return text(drain, "state").equals(state);
    }

    private static boolean isBlocked(JsonNode drain) {
        long now = number(drain, "timestamp");
        return !drain.has("deadline") && now - drain.path("blocked-since").asLong(now) >= BLOCKED_MILLIS;
    }

    private static String describe(JsonNode drain) {
        long partitions = number(drain, "partitions-left");
        long writes = number(drain, "open-writes");
        String blockedReason = text(drain, "obstacle");
        String detail = bytes(drain, "bytes-left") + ", " + number(drain, "sole-copies") + " with no other replica";
        String left = partitions == 0 && writes == 0
                ? "all data is copied"
                : partitions + " partitions (" + detail + ") and " + writes + " open writes are left";
        return left + (blockedReason.isEmpty() ? "." : "; " + blockedReason + ".");
    }

    @Override
    boolean showsProblem(JsonNode drain) {
        return !is(drain, cancel ? "serving" : "drained");
    }

    @Override
    void print(JsonNode drain, PrintWriter out) {
        if (is(drain, "serving")) {
            out.println(cancel ? "The worker is in service." : "The drain was cancelled; the worker is in service.");
        } else if (wasDrained) {
            out.println("The worker is already drained; 'dovetail drain --cancel' puts it back in service.");
        } else if (is(drain, "drained")) {
            out.println("The worker is drained, after copying " + bytes(drain, "bytes-moved") + ".");
        } else {
            out.println((drain.path("overdue").asBoolean() ? "The deadline has passed: " : "The drain is held up: ")
                    + SafeText.printable(describe(drain)));
            out.println("The worker goes on draining and serving; 'dovetail drain --cancel' stops that.");
        }
    }
}
