package io.dovetail.worker.cli;

import java.util.Locale;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The arguments that name one run of a job. */
final class JobOptions {
    @Parameters(paramLabel = "ID", description = "Flink's job id.")
    private String id = "";

    @Option(names = "--run", paramLabel = "RUN", description = "Chooses among runs that share the id.")
    String run = "";

    @Option(names = "--tenant", paramLabel = "NAME", description = "For admin: looks only at this tenant's runs.")
    String tenant = "";

    String path() throws CommandException {
        if (!id.strip().matches("\\p{XDigit}{32}")) {
            throw CommandException.usage(
                    "'" + id + "' is not a job id of 32 hexadecimal digits; 'dovetail jobs' lists them.");
        }
        return "/jobs/" + id.strip().toLowerCase(Locale.ROOT);
    }
}
