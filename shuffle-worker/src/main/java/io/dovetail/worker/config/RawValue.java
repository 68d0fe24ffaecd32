package io.dovetail.worker.config;

import java.util.List;

/**
 * A setting's text as someone wrote it.
 *
 * @param where the flag, the variable, or the file and line
 */
record RawValue(String where, List<String> values) {}
