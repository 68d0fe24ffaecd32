package io.dovetail.worker.cli;

import io.dovetail.api.auth.Key;
import io.dovetail.worker.http.Tokens;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "token", description = "Prints a key's token, for the web page, the API and DOVETAIL_TOKEN.")
final class TokenCommand extends Subcommand {

    @Mixin
    private KeyOptions keyOptions = new KeyOptions();

    @Override
    public Integer call() throws CommandException {
        Key key = keyOptions.keys().stream().findFirst().orElseThrow(KeyOptions::missingFile);
        return succeedWith(Tokens.bearer(key));
    }
}
