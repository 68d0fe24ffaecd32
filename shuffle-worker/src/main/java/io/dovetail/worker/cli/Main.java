package io.dovetail.worker.cli;

import com.google.common.base.CharMatcher;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.util.Map;
import java.util.Properties;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. It exits with status 2 for a wrong command line, and with 1 when a command fails. */
@Command(
        name = "dovetail",
        description = "A remote shuffle service for Apache Flink.",
        subcommands = WorkerCommand.class,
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

    private Main() {}

    public static void main(String[] arguments) {
        // First of all, since SLF4J reads these when a class first asks for a logger.
        LOG_FORMAT.forEach(System.getProperties()::putIfAbsent);
        System.exit(commandLine().execute(arguments));
    }

    static CommandLine commandLine() {
        return new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((wrong, arguments) -> explainUsage(wrong))
                .setExecutionExceptionHandler(Main::explainFailure);
    }

    private static int explainUsage(ParameterException wrong) {
        CommandLine command = wrong.getCommandLine();
        String message = wrong.getMessage() + ".";
        if (wrong instanceof UnmatchedArgumentException unknown
                && !unknown.getSuggestions().isEmpty()) {
            message += " Did you mean " + String.join(" or ", unknown.getSuggestions()) + "?";
        }
        printLine(
                command.getErr(), message + " See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return ExitCode.USAGE;
    }

    /** An IOException is the operator's to fix and gets one line; anything else is a bug and gets its stack trace. */
    private static int explainFailure(Exception failure, CommandLine command, ParseResult parsed) throws Exception {
        if (!(failure instanceof IOException)) {
            throw failure;
        }
        printLine(command.getErr(), String.valueOf(failure.getMessage()));
        return ExitCode.SOFTWARE;
    }

    private static void printLine(PrintWriter out, String message) {
        out.println("dovetail: " + CharMatcher.javaIsoControl().replaceFrom(message, '?'));
        out.flush();
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() throws IOException {
            Properties build = new Properties();
            try (InputStream in =
                    Main.class.getResourceAsStream("/META-INF/maven/io.dovetail/shuffle-worker/pom.properties")) {
                if (in != null) {
                    build.load(in);
                }
            }
            return new String[] {"Dovetail " + build.getProperty("version", "(not packaged)")};
        }
    }
}
