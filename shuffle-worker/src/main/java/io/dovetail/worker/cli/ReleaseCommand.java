package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.api.SafeText;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "release", description = "Deletes a job's data on all workers now, without waiting for its lease.")
final class ReleaseCommand extends ClientCommand {
    @Mixin
    private JobOptions jobOptions = new JobOptions();

    @Option(
            names = "--force",
            description = "Also if its JobManager or driver is alive, which then computes the data again.")
    private boolean force;

    @Override
    JsonNode ask() throws IOException {
        String path = jobOptions.pathOfWholeId() + "/release";
        Map<String, String> parameters =
                Map.of("run", jobOptions.run, "tenant", jobOptions.tenant, "force", force ? "true" : "");
        return api().call("POST", path, parameters, "released-bytes");
    }

    @Override
    boolean showsProblem(JsonNode release) {
        return !release.path("unreachable").isEmpty();
    }

    @Override
    void print(JsonNode release, PrintWriter out) {
        out.println(SafeText.printable(
                "Released " + bytes(release, "released-bytes") + " of job " + text(release, "jid") + "."));
        for (JsonNode worker : release.path("unreachable")) {
            out.println(SafeText.printable(worker.asText())
                    + " did not confirm; it frees its part when the lease runs out.");
        }
    }
}
