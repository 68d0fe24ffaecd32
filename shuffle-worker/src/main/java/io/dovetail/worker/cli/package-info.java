/** The commands of {@code bin/dovetail}. */
@NullMarked
package io.dovetail.worker.cli;

import org.jspecify.annotations.NullMarked;
