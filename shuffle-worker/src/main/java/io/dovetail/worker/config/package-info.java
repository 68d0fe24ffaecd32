/** Reads the worker's options from flags, variables and a file. */
@NullMarked
package io.dovetail.worker.config;

import org.jspecify.annotations.NullMarked;
