package io.dovetail.worker.cli;

import io.dovetail.api.SafeText;
import io.dovetail.api.Spelling;
import io.dovetail.worker.common.BuildInfo;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. It reports each failure as one line on standard error and an {@link Exit} status. */
@Command(
        name = "dovetail",
        description = "A remote shuffle service for Apache Flink and Apache Spark.",
        exitCodeListHeading = "%nExit status:%n",
        exitCodeList = {
            "0:Done, and nothing is wrong.",
            "1:Something is wrong; the output says what.",
            "2:The command line or a setting is wrong.",
            "3:The service did not answer.",
            "4:There is no such job.",
            "5:The service refused."
        },
        synopsisSubcommandLabel = "COMMAND",
        mixinStandardHelpOptions = true,
        versionProvider = Main.Version.class,
        sortOptions = false,
        scope = ScopeType.INHERIT)
public final class Main {
    private static final Map<String, String> LOG_FORMAT = Map.of(
            "org.slf4j.simpleLogger.showDateTime", "true",
            "org.slf4j.simpleLogger.dateTimeFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
            "org.slf4j.simpleLogger.showShortLogName", "true");

    private final Map<String, String> environment;

    private Main(Map<String, String> environment) {
        this.environment = environment;
    }

    public static void main(String[] arguments) {
        // This comes first, since SLF4J reads these properties when a class first asks for a logger.
        LOG_FORMAT.forEach(System.getProperties()::putIfAbsent);
        // A worker has one certificate, and the JDK's engine would refuse a client's server name with an underscore.
        System.getProperties().putIfAbsent("jdk.tls.server.disableExtensions", "server_name");
        System.exit(commandLine(System.getenv()).execute(arguments));
    }

    static CommandLine commandLine(Map<String, String> environment) {
        return new CommandLine(new Main(environment))
                .addSubcommand(WorkerCommand.create())
                .addSubcommand(new StatusCommand())
                .addSubcommand(new JobsCommand())
                .addSubcommand(new JobCommand())
                .addSubcommand(new ReleaseCommand())
                .addSubcommand(new DrainCommand())
                .addSubcommand(new CheckCommand())
                .addSubcommand(new KeygenCommand())
                .addSubcommand(new TokenCommand())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((wrong, arguments) -> explainUsage(wrong))
                .setExecutionExceptionHandler(Main::explainFailure);
    }

    static Map<String, String> environmentOf(CommandSpec command) {
        return ((Main) command.root().userObject()).environment;
    }

    private static int explainUsage(ParameterException wrong) {
        CommandSpec command = wrong.getCommandLine().getCommandSpec();
        String message = String.valueOf(wrong.getMessage());
        message += message.endsWith("?") ? "" : ".";
        if (wrong instanceof UnmatchedArgumentException unknown
                && !unknown.getSuggestions().isEmpty()) {
            message +=
                    " Did you mean " + Spelling.nearest(unknown.getUnmatched().get(0), unknown.getSuggestions()) + "?";
        }
        complain(command, message + seeHelp(command));
        return Exit.USAGE.code;
    }

    /** An IOException is the operator's to fix and gets one line; anything else is a bug and gets its stack trace. */
    private static int explainFailure(Exception failure, CommandLine command, ParseResult parsed) throws Exception {
        if (!(failure instanceof IOException)) {
            throw failure;
        }
        Exit exit = failure instanceof CommandException known ? known.exit : Exit.PROBLEM;
        CommandSpec spec = command.getCommandSpec();
        complain(spec, failure.getMessage() + (exit == Exit.USAGE || exit == Exit.REFUSED ? seeHelp(spec) : ""));
        return exit.code;
    }

    private static String seeHelp(CommandSpec command) {
        return " See '" + command.qualifiedName() + " --help'.";
    }

    static void complain(CommandSpec command, String message) {
        PrintWriter err = command.commandLine().getErr();
        err.println("dovetail: " + SafeText.printable(message));
        err.flush();
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"Dovetail " + BuildInfo.version()};
        }
    }
}
