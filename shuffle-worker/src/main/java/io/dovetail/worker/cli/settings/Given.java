package io.dovetail.worker.cli.settings;

import java.util.List;

/**
 * A setting's text as someone wrote it.
 *
 * @param where the flag, the variable, or the file and line
 */
record Given(String where, List<String> values) {}
