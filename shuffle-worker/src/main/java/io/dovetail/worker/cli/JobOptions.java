package io.dovetail.worker.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Locale;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The arguments that name one run of a job. */
final class JobOptions {
    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Parameters(
            paramLabel = "ID",
            description =
                    "The job's id. 'dovetail job' also takes the start of it, the job's name, or a Spark application's id.")
    private String id = "";

    @Option(names = "--run", paramLabel = "RUN", description = "Chooses among runs that share the id.")
    String run = "";

    @Option(names = "--tenant", paramLabel = "NAME", description = "Looks only at this tenant's runs.")
    String tenant = "";

    /** Returns the path of the job with this id, start of an id or name. A lookup also sets the run and the tenant. */
    String path() throws CommandException {
        if (isWholeId()) {
            return pathOfWholeId();
        }
        if (id.isBlank()) {
            throw CommandException.usage("Give a job's id or name; 'dovetail jobs' lists them.");
        }
        ApiClient api = ((ClientCommand) spec.userObject()).api();
        JsonNode job = new JobLookup(api, tenant, run, spec.commandLine().getErr()).find(id.strip());
        run = ClientCommand.text(job, "run");
        tenant = ClientCommand.text(job, "tenant");
        return "/jobs/" + ClientCommand.text(job, "jid");
    }

    /** For a command that deletes data. A name or a short id could match another job than the one that was meant. */
    String pathOfWholeId() throws CommandException {
        if (!isWholeId()) {
            throw CommandException.usage(
                    "'" + id
                            + "' is not a whole job id of 32 hexadecimal digits, which this command needs because it deletes data; 'dovetail jobs' lists the ids.");
        }
        return "/jobs/" + id.strip().toLowerCase(Locale.ROOT);
    }

    private boolean isWholeId() {
        return id.strip().matches("\\p{XDigit}{32}");
    }
}
