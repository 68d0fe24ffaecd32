/** Parses the {@code dovetail.*} settings and the client's credentials from a map of strings. */
@NullMarked
package io.dovetail.master.core.config;

import org.jspecify.annotations.NullMarked;
