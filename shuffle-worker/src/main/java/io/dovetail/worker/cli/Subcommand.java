package io.dovetail.worker.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A command of {@code bin/dovetail}, which returns its exit status. */
@SuppressWarnings("NullAway.Init") // picocli sets the field.
abstract class Subcommand implements Callable<Integer> {
    @Spec
    CommandSpec spec;

    /** Prints the one line that is the command's result. */
    final int succeedWith(String line) {
        spec.commandLine().getOut().println(line);
        spec.commandLine().getOut().flush();
        return Exit.OK.code;
    }
}
