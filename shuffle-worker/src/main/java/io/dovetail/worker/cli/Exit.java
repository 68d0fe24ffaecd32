package io.dovetail.worker.cli;

/** The exit statuses, on which scripts rely. */
enum Exit {
    OK(0),
    PROBLEM(1),
    USAGE(2),
    UNREACHABLE(3),
    NOT_FOUND(4),
    REFUSED(5);

    final int code;

    Exit(int code) {
        this.code = code;
    }
}
