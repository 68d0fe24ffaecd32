/** The command line of {@code bin/dovetail}. Its flags are public; its classes are internal to Dovetail. */
@NullMarked
package io.dovetail.worker.cli;

import org.jspecify.annotations.NullMarked;
