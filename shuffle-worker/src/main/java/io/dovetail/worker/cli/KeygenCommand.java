package io.dovetail.worker.cli;

import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.Secret;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "keygen", description = "Prints a line NAME=SECRET for the keys file, with a new random secret.")
final class KeygenCommand extends Subcommand {

    @Parameters(paramLabel = "NAME", description = "A tenant's name, or admin, peer, monitor or _viewer.")
    private String name = "";

    @Override
    public Integer call() throws CommandException {
        if (!Principal.isKeyName(name)) {
            throw CommandException.usage("A name has " + Principal.NAME_FORM + ".");
        }
        return succeedWith(name + "=" + Secret.random().reveal());
    }
}
