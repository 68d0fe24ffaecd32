package io.dovetail.worker.cli;

import io.dovetail.api.auth.Key;
import io.dovetail.worker.http.Tokens;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "token", description = "Prints a key's token, for the web page, the API and DOVETAIL_TOKEN.")
final class TokenCommand implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    private CommandSpec spec;

    @Mixin
    private KeyOptions choice;

    TokenCommand(Map<String, String> environment) {
        choice = new KeyOptions(environment);
    }

    @Override
    public Integer call() throws CommandException {
        Key key = choice.keys().stream().findFirst().orElseThrow(KeyOptions::missingFile);
        spec.commandLine().getOut().println(Tokens.bearer(key));
        spec.commandLine().getOut().flush();
        return Exit.OK.code;
    }
}
