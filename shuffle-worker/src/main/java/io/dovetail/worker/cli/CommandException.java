package io.dovetail.worker.cli;

import java.io.IOException;

/** A command failed in a way that has an exit status of its own. */
final class CommandException extends IOException {
    private static final long serialVersionUID = 1L;

    final Exit exit;

    CommandException(Exit exit, String message) {
        super(message);
        this.exit = exit;
    }

    static CommandException usage(String message) {
        return new CommandException(Exit.USAGE, message);
    }
}
